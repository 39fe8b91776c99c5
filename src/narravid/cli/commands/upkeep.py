"""`duplicates`, `remove` and `relocate`."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

import narravid
from narravid.cli import show
from narravid.cli.app import CorpusFolder, Json, VideoName, app


@app.command(sort_key=70)
def duplicates(
    corpus: CorpusFolder,
    /,
    *,
    against: Annotated[Path | None, Parameter(help="Mark overlap with this corpus.")] = None,
    unmark: Annotated[Path | None, Parameter(help="Undo --against with this corpus.")] = None,
    json: Json = False,
) -> None:
    """Find re-uploads, or overlap with a benchmark."""
    show.groups(narravid.duplicates(corpus, against=against, unmark=unmark), as_json=json)


@app.command(sort_key=71)
def remove(
    corpus: CorpusFolder,
    /,
    *videos: Annotated[VideoName, Parameter(help="Ids, paths or file names.", required=True)],
    json: Json = False,
) -> None:
    """Take videos out of a corpus. Their files stay."""
    show.count(narravid.remove(corpus, videos), "Removed", "video", as_json=json)


@app.command(sort_key=72)
def relocate(
    corpus: CorpusFolder,
    old: Annotated[Path, Parameter(help="The folder where the videos were.")],
    new: Annotated[Path, Parameter(help="The folder where they are now.")],
    /,
    *,
    json: Json = False,
) -> None:
    """Point a corpus at a copy of its videos, without recomputing."""
    show.count(narravid.relocate(corpus, old, new), "Relocated", "video", as_json=json)
