"""`serve`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import narravid
from narravid.cli.app import CorpusFolder, NameOrPath, app


@app.command(sort_key=23)
def serve(
    corpus: CorpusFolder,
    /,
    *,
    port: Annotated[int, Parameter(help="0 takes any free port.")] = 8642,
    host: Annotated[
        str, Parameter(help="Beyond loopback, visitors need a token, which is printed.")
    ] = "127.0.0.1",
    model: Annotated[
        NameOrPath | None, Parameter(help="A trained model for search and steps.")
    ] = None,
    vqa_model: Annotated[Path | None, Parameter(help="A trained model for questions.")] = None,
) -> None:
    """See, search, ask, audit and annotate a corpus in the browser."""
    narravid.serve(corpus, port=port, host=host, model=model, vqa_model=vqa_model)
