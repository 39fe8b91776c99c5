"""`build` and `status`."""

from typing import Annotated, Any

from cyclopts import Parameter

import narravid
from narravid.cli import show
from narravid.cli.app import (
    Config,
    CorpusFolder,
    Exit,
    Json,
    NameOrPath,
    Preset,
    app,
    report_status,
)
from narravid.cli.flags import with_flags
from narravid.download_settings import SiteOptions
from narravid.settings import Filters, RunOptions, Settings, Tracks


@app.command(sort_key=10)
@with_flags(
    {
        "This run": RunOptions,
        "Settings (remembered)": Settings,
        "Filters (remembered; nothing is recomputed)": Filters,
        "Downloads (remembered)": Tracks,
        "Downloads (this run)": SiteOptions,
    }
)
def build(
    *sources: Annotated[
        NameOrPath,
        Parameter(help="Folders, files, addresses, or lists of videos. None continues the corpus."),
    ],
    output: Annotated[CorpusFolder, Parameter(name=["--output", "-o"])],
    config: Config = None,
    preset: Preset = None,
    json: Json = False,
    **settings: Any,
) -> Exit:
    """Add videos to a corpus, and do whatever is new or changed."""
    result = narravid.build(sources, output, config=config, preset=preset, **settings)
    return report_status(result, as_json=json)


@app.command(sort_key=11)
def status(corpus: CorpusFolder, /, *, json: Json = False) -> None:
    """Show what a corpus holds, and what failed and why."""
    show.status(narravid.status(corpus), as_json=json)
