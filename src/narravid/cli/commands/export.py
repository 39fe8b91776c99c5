"""`export`."""

from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

import narravid
from narravid.cli import show
from narravid.cli.app import Config, CorpusFolder, Exit, Json, app
from narravid.cli.flags import with_flags
from narravid.formats.catalogue import EXPORTERS
from narravid.formats.exporters.options import Cutting, Selection


@app.command(sort_key=40)
@with_flags({"What is written": Selection, "Clips (webdataset, videofolder)": Cutting})
def export(
    corpus: CorpusFolder,
    format: Annotated[str, Parameter(help="What to write.", choices=tuple(EXPORTERS))],
    out: Annotated[Path, Parameter(help="The folder to write into.")],
    /,
    *,
    split: Annotated[str | None, Parameter(help="Only train, val or test.")] = None,
    config: Config = None,
    json: Json = False,
    **settings: Any,
) -> Exit:
    """Write a corpus out for other tools."""
    files = narravid.export(corpus, format, out, split=split, config=config, **settings)
    show.count(files, "Wrote", "file", as_json=json)
    return Exit.SOME_FAILED if files.failures else Exit.DONE
