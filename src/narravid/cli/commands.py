"""The commands."""

from enum import IntEnum
from pathlib import Path
from typing import Annotated, Any

from cyclopts import App, Group, Parameter

import narravid
from narravid.cli import show
from narravid.cli.flags import with_flags
from narravid.settings import Filters, RunOptions, SearchBy, Settings


class Exit(IntEnum):
    DONE = 0
    NOTHING_DONE = 1
    USAGE = 2
    SOME_FAILED = 3
    INTERRUPTED = 130


app = App(
    name="narravid",
    help="Turn narrated video into a searchable corpus of clips, features and triplets.",
    help_format="plaintext",
    default_parameter=Parameter(negative=()),
    group_parameters=Group.create_ordered("Options"),
    group_arguments=Group("Arguments", sort_key=-1),
    suppress_keyboard_interrupt=False,
)

CorpusFolder = Annotated[Path, Parameter(help="The corpus's folder.")]
Json = Annotated[bool, Parameter(help="Print the result as JSON.", show_default=False)]


@app.command(sort_key=1)
@with_flags(
    {
        "This run": RunOptions,
        "Settings (remembered)": Settings,
        "Filters (remembered; nothing is recomputed)": Filters,
    }
)
def build(
    *sources: Annotated[Path, Parameter(help="Folders or files. None continues the corpus's own.")],
    output: Annotated[CorpusFolder, Parameter(name=["--output", "-o"])],
    config: Annotated[Path | None, Parameter(help="A TOML file of settings.")] = None,
    preset: Annotated[str | None, Parameter(help="Named settings: default or paper.")] = None,
    json: Json = False,
    **settings: Any,
) -> Exit:
    """Add videos to a corpus, and do whatever is new or changed."""
    result = narravid.build(sources, output, config=config, preset=preset, **settings)
    return _report(result, as_json=json)


def _report(result: "narravid.Status", *, as_json: bool) -> Exit:
    show.status(result, as_json=as_json)
    if result.by_status["failed"] == result.videos > 0:
        return Exit.NOTHING_DONE
    return Exit.SOME_FAILED if result.failures or result.by_status["pending"] else Exit.DONE


@app.command(sort_key=2)
def status(corpus: CorpusFolder, /, *, json: Json = False) -> None:
    """Show what a corpus holds, and what failed and why."""
    show.status(narravid.status(corpus), as_json=json)


@app.command(sort_key=3)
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


@app.command(sort_key=4)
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


@app.command(name="import", sort_key=5)
def import_(
    corpus: CorpusFolder,
    format: Annotated[str, Parameter(help="msrvtt or features.")],
    path: Annotated[
        Path, Parameter(help="A benchmark's file or folder, or a folder of .npy files.")
    ],
    /,
    *,
    videos: Annotated[Path | None, Parameter(help="The folder of the video files.")] = None,
    encoder: Annotated[str | None, Parameter(help="The features' model, or a label.")] = None,
    rate: Annotated[float | None, Parameter(help="The features' rows a second.")] = None,
    json: Json = False,
) -> Exit:
    """Bring in a benchmark, or features that were made elsewhere."""
    result = narravid.import_(corpus, format, path, videos=videos, encoder=encoder, rate=rate)
    return _report(result, as_json=json)


@app.command(sort_key=6)
def duplicates(
    corpus: CorpusFolder,
    /,
    *,
    against: Annotated[Path | None, Parameter(help="Mark overlap with this corpus.")] = None,
    json: Json = False,
) -> None:
    """Find re-uploads, or overlap with a benchmark."""
    show.groups(narravid.duplicates(corpus, against=against), as_json=json)


@app.command(sort_key=7)
def remove(
    corpus: CorpusFolder,
    /,
    *videos: Annotated[str, Parameter(help="Ids, paths or file names.", required=True)],
    json: Json = False,
) -> None:
    """Take videos out of a corpus. Their files stay."""
    show.count(narravid.remove(corpus, videos), "Removed", "video", as_json=json)


@app.command(sort_key=8)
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
