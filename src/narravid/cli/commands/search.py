"""`search` and `locate`."""

from typing import Annotated

from cyclopts import Parameter

import narravid
from narravid.cli import show
from narravid.cli.app import CorpusFolder, Json, app
from narravid.settings import SearchBy


@app.command(sort_key=20)
def search(
    corpus: CorpusFolder,
    query: Annotated[str, Parameter(help="What is shown or said.")],
    /,
    *,
    by: Annotated[SearchBy, Parameter(help="What to match the query against.")] = "both",
    k: Annotated[int, Parameter(name="-k", help="How many moments to show.")] = 10,
    model: Annotated[str | None, Parameter(help="The encoder whose features to search.")] = None,
    json: Json = False,
) -> None:
    """Find the moments that show or say something."""
    show.hits(narravid.search(corpus, query, by=by, k=k, model=model), as_json=json)
