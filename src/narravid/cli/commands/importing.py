"""`import`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import narravid
from narravid.cli.app import CorpusFolder, Exit, Json, app, report_status
from narravid.formats.catalogue import IMPORT_FORMATS


@app.command(name="import", sort_key=41)
def import_(
    corpus: CorpusFolder,
    format: Annotated[str, Parameter(help="What the data is.", choices=IMPORT_FORMATS)],
    path: Annotated[Path, Parameter(help="The data's file, or its folder where it has several.")],
    /,
    *,
    videos: Annotated[Path | None, Parameter(help="The folder of the video files.")] = None,
    encoder: Annotated[str | None, Parameter(help="The features' model, or a label.")] = None,
    rate: Annotated[float | None, Parameter(help="The features' rows a second.")] = None,
    json: Json = False,
) -> Exit:
    """Bring in a benchmark, or captions, triplets or features that were made elsewhere."""
    result = narravid.import_(corpus, format, path, videos=videos, encoder=encoder, rate=rate)
    return report_status(result, as_json=json)
