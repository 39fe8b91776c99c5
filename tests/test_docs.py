"""The manual: its commands and snippets run as they are written, and what it names exists."""

import os
import re
import shutil
from unittest.mock import patch

import pytest
from manual.checks import CHECKS, ROOT, commands
from manual.following import follow
from manual.inputs import write_corpora, write_inputs
from manual.pages import Page
from manual.stand_ins import stand_ins
from video_site import VideoSite

import narravid

pytestmark = pytest.mark.xdist_group("docs")

PAGES = {
    path.relative_to(ROOT).as_posix(): Page(path)
    for path in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
}
WITH_EXAMPLES = [
    name
    for name, page in PAGES.items()
    if any(b.language in ("sh", "python") and not b.not_run_because for b in page.blocks)
]


def faults_in(page):
    return [fault for check in CHECKS for fault in check(page)]


@pytest.fixture(scope="module")
def site():
    with VideoSite() as site:
        yield site


@pytest.fixture(scope="module")
def inputs(tmp_path_factory, tiny_model, site):
    """What a reader of any page is taken to have."""
    write_inputs(folder := tmp_path_factory.mktemp("inputs"), tiny_model, site)
    with stand_ins(tiny_model, site):
        write_corpora(folder)
    return folder


@pytest.fixture
def offline_datasets(monkeypatch, tmp_path):
    """Hugging Face's loader would otherwise count each use online."""
    import datasets

    monkeypatch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
    monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)
    monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "datasets")


@pytest.mark.filterwarnings("ignore:This DataLoader will create", "ignore:lance is not fork-safe")
@pytest.mark.parametrize("name", WITH_EXAMPLES)
def test_a_page_can_be_followed(name, inputs, tiny_model, site, tmp_path, monkeypatch, request):
    if any("import datasets" in block.text for block in PAGES[name].blocks):
        request.getfixturevalue("offline_datasets")
    monkeypatch.chdir(shutil.copytree(inputs, tmp_path / "page", symlinks=True))
    with patch.dict(os.environ), stand_ins(tiny_model, site) as addresses:
        follow(PAGES[name], addresses)


@pytest.mark.parametrize("name", PAGES)
def test_what_a_page_names_exists(name):
    assert faults_in(PAGES[name]) == []


def test_the_reference_has_every_command_and_public_name():
    named = set(re.findall(r"\w+", " ".join(PAGES["docs/reference.md"].code)))
    assert {word for command in commands() for word in command} <= named
    assert set(narravid.__all__) <= named


def test_the_readme_or_the_reference_leads_to_every_page():
    indexes = PAGES["README.md"], PAGES["docs/reference.md"]
    linked = {
        (index.path.parent / link.partition("#")[0]).resolve()
        for index in indexes
        for link in index.links
    }
    assert {page.path.resolve() for page in PAGES.values() if page not in indexes} <= linked


def page_of(text, folder):
    (folder / "page.md").write_text(f"# A `page`\n\n{text}\n")
    return Page(folder / "page.md")


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("[here](#a-page), [there](gone.md)", "no file for the link gone.md"),
        ("| a |\n|---|\n| [here](page.md#gone) |", "no heading"),
        ("`--workers` and `--wrokers`", "no --wrokers"),
        ("`build --encoder X` and `eval vqa --raw-text`", "no --raw-text"),
        ("`pipeline/plan.py` and `pipeline/gone.py`", "no file pipeline/gone.py"),
        ("```\nnarravid status corpus\n```", "language"),
        ("<!-- not run: Slurm -->\n```sh\nsrun narravid status a --gone > log\n```", "--gone"),
    ],
)
def test_a_fault_in_a_page_is_found(text, fault, tmp_path):
    (found,) = faults_in(page_of(text, tmp_path))
    assert fault in found


@pytest.mark.parametrize(
    ("block", "complaint"),
    [
        ("```sh\nnarravid --version\nnarravid status \\\n  gone\n```", "gone gave exit status 1"),
        ("```python\nnarravid.gone()\n```", "no attribute 'gone'"),
        ("```sh\nls gone\n```", "non-zero exit status"),
        ("<!-- not run: -->\n```sh\ntrue\n```", "true is not run"),
        ("```sh\nls file:///gone\n```", "no stand-in"),
    ],
)
def test_a_block_that_fails_fails_its_page(block, complaint, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(Exception, match=complaint):
        follow(page_of(block, tmp_path), {})
