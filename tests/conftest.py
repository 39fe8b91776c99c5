import json
import os
from pathlib import Path

import portalocker
import pytest
from hypothesis import settings
from support import NARRATION, write_srt
from synthetic import write_video

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

DEMO = Path(__file__).parent.parent / "demo" / "videos"
AWKWARD = Path(__file__).parent / "awkward" / "inputs"
AWKWARD_CASES = json.loads((AWKWARD.parent / "expected.json").read_text(encoding="utf-8"))


@pytest.fixture(scope="session")
def real_data():
    """The folder of third-party videos and text, which is not part of the project."""
    if "NARRAVID_TEST_DATA" not in os.environ:
        pytest.skip("set NARRAVID_TEST_DATA to a folder of real test data")
    return Path(os.environ["NARRAVID_TEST_DATA"]).resolve()


@pytest.fixture(scope="session")
def tiny_model(tmp_path_factory):
    """Returns the folder of one of `tiny_models`, written once for all test processes."""
    root = tmp_path_factory.getbasetemp()
    root = root.parent if "PYTEST_XDIST_WORKER" in os.environ else root

    def folder(kind):
        with portalocker.Lock(root / "models.lock", timeout=300):
            if not (root / kind).exists():
                import tiny_models

                getattr(tiny_models, f"write_{kind}")(root / kind)
        return root / kind

    return folder


@pytest.fixture(scope="session")
def quick(tiny_model):
    """Settings for a build that needs no real model."""
    return {"encoder": str(tiny_model("siglip")), "skip": ["speech", "qa"]}


@pytest.fixture
def videos(tmp_path):
    """A folder of three short videos with subtitles."""
    folder = tmp_path / "videos"
    for seconds, (name, text) in enumerate(NARRATION.items(), 4):
        write_video(folder / f"{name}.mp4", seconds)
        write_srt(folder / f"{name}.srt", [(0.2, 1.8, text)])
    return folder
