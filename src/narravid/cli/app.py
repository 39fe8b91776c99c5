"""What all commands share."""

from enum import IntEnum
from pathlib import Path
from typing import Annotated

from cyclopts import App, Group, Parameter

import narravid
from narravid.cli import show


class Exit(IntEnum):
    DONE = 0
    NOTHING_DONE = 1
    USAGE = 2
    SOME_FAILED = 3


app = App(
    name="narravid",
    help="Learn from narrated video: build a corpus, search it, ask it, and train on it.",
    help_format="plaintext",
    default_parameter=Parameter(negative=()),
    group_parameters=Group.create_ordered("Options"),
    group_arguments=Group("Arguments", sort_key=-1),
    suppress_keyboard_interrupt=False,
)

# It stays text, so that an address keeps its two slashes, but shells complete it as a path.
NameOrPath = str | Path

CorpusFolder = Annotated[Path, Parameter(help="The corpus's folder.")]
Json = Annotated[bool, Parameter(help="Print the result as JSON.", show_default=False)]
# One YouTube id in 64 begins with a hyphen.
VideoName = Annotated[
    NameOrPath, Parameter(help="An id, a path, or a file name.", allow_leading_hyphen=True)
]
Model = Annotated[
    NameOrPath | None,
    Parameter(help="A trained model, its authors' checkpoint, or another encoder."),
]
Config = Annotated[Path | None, Parameter(help="A TOML file of settings.")]
Preset = Annotated[str | None, Parameter(help="Named settings: default or paper.")]


def report_status(result: "narravid.Status", *, as_json: bool) -> Exit:
    show.status(result, as_json=as_json)
    if result.by_status["failed"] == result.videos > 0:
        return Exit.NOTHING_DONE
    return Exit.SOME_FAILED if result.failures or result.by_status["pending"] else Exit.DONE
