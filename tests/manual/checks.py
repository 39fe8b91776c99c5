"""What can be told of a page without running it. Each check yields the faults that it finds."""

import re
import shlex
from functools import cache, reduce
from itertools import takewhile
from operator import getitem
from pathlib import Path

from cyclopts import CycloptsError

from manual.pages import Page
from narravid.cli.running import app

ROOT = Path(__file__).parents[2]

LANGUAGES = ("sh", "python", "toml", "yaml", "json", "text")
# Inline code that begins with one of these has that program's flags.
_OTHER_PROGRAMS = ("accelerate", "pip", "pytest", "python", "ray", "sbatch", "srun", "torchrun")
# The papers' trainers have underscores in their flags, and ours have none.
_FLAG = re.compile(r"(?<![\w<!-])--[a-z][a-z0-9-]*(?![\w-])")
_SHELL_OPERATOR = re.compile(r"[|&;<>]+|2>.*")


@cache
def commands(name=()):
    """Each command's words, such as ("train", "vqa"), with its flags."""
    found = {}
    own = reduce(getitem, name, app)
    if own.default_command:
        found[name] = {flag for a in own.assemble_argument_collection() for flag in a.names}
    for word in own:
        if not word.startswith("-"):
            found |= commands((*name, word))
    return found


def broken_links(page):
    for link in page.links:
        file, _, anchor = link.partition("#")
        target = page.path.parent / file if file else page.path
        if not target.exists():
            yield f"no file for the link {link}"
        elif anchor and anchor not in Page(target).anchors:
            yield f"no heading for the link {link}"


def unknown_flags(page):
    """A flag after a command's name must be that command's, and any other some command's."""
    synopses = [block.text for block in page.blocks if block.language == "text"]
    for code in [*page.code, *"".join(synopses).splitlines()]:
        words = tuple(code.removeprefix("narravid ").split())
        if words and words[0] not in _OTHER_PROGRAMS:
            known = {*app, *_flags_after(words)}
            yield from (
                f"no {flag} in `{code}`" for flag in _FLAG.findall(code) if flag not in known
            )


def _flags_after(words):
    for length in (2, 1, 0):
        if meant := [own for name, own in commands().items() if name[:length] == words[:length]]:
            return set().union(*meant)
    return set()


def missing_source_files(page):
    folders = (ROOT, ROOT / "src", ROOT / "src" / "narravid", ROOT / "tests", ROOT / "benchmarks")
    for name in re.findall(r"(?<![\w/])[\w/]+\.py\b", " ".join(page.code)):
        if not any((folder / name).exists() for folder in folders):
            yield f"no file {name}"


def unparsable_blocks(page):
    for block in page.blocks:
        if block.language not in LANGUAGES:
            yield f"line {block.line}: a block's language must be one of {', '.join(LANGUAGES)}"
        elif block.language == "python":
            block.compiled()
        elif block.language == "sh":
            for words in block.commands():
                yield from (f"{shlex.join(words)}: {error}" for error in _usage_errors(words))


def _usage_errors(words):
    """Also of a command that another program starts, as torchrun and srun do."""
    if "narravid" in words[:-1] and "pip" not in words:
        after = words[words.index("narravid") + 1 :]
        arguments = list(takewhile(lambda word: not _SHELL_OPERATOR.fullmatch(word), after))
        try:
            app.parse_args(arguments, print_error=False, exit_on_error=False)
        except CycloptsError as error:
            yield error


CHECKS = (broken_links, unknown_flags, missing_source_files, unparsable_blocks)
