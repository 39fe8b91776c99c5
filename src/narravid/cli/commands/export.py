"""`export`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import narravid
from narravid.cli import show
from narravid.cli.app import CorpusFolder, Json, app


@app.command(sort_key=40)
def export(
    corpus: CorpusFolder,
    format: Annotated[str, Parameter(help="jsonl, parquet, npy or subtitles.")],
    out: Annotated[Path, Parameter(help="The folder to write into.")],
    /,
    *,
    split: Annotated[str | None, Parameter(help="Only train, val or test.")] = None,
    with_excluded: Annotated[bool, Parameter(help="Keep the excluded videos too.")] = False,
    json: Json = False,
) -> None:
    """Write a corpus out for other tools."""
    files = narravid.export(corpus, format, out, split=split, with_excluded=with_excluded)
    show.count(files, "Wrote", "file", as_json=json)
