"""`search` and `locate`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import narravid
from narravid.cli import show
from narravid.cli.app import CorpusFolder, Json, Model, VideoName, app
from narravid.settings import SearchBy


@app.command(sort_key=20)
def search(
    corpus: CorpusFolder,
    query: Annotated[str, Parameter(help="What is shown or said.")],
    /,
    *,
    by: Annotated[SearchBy, Parameter(help="What to match the query against.")] = "both",
    k: Annotated[int, Parameter(name="-k", help="How many moments to show.")] = 10,
    model: Model = None,
    json: Json = False,
) -> None:
    """Find the moments that show or say something."""
    show.hits(narravid.search(corpus, query, by=by, k=k, model=model), as_json=json)


@app.command(sort_key=21)
def locate(
    corpus: CorpusFolder,
    video: VideoName,
    /,
    *steps: Annotated[str, Parameter(help="What happens, in order.", required=True)],
    by: Annotated[SearchBy, Parameter(help="What to match the steps against.")] = "both",
    model: Model = None,
    chapters: Annotated[Path | None, Parameter(help="A WebVTT file to write them to.")] = None,
    json: Json = False,
) -> None:
    """Find where in a video each of a list of steps happens."""
    found = narravid.locate(corpus, video, steps, by=by, model=model, chapters=chapters)
    show.hits(found, as_json=json)
