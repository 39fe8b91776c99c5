"""The two things that `collect` asks of a site. Both run in a child process."""

import tempfile
from pathlib import Path
from typing import NamedTuple

from narravid.download_settings import Recipe, SiteOptions
from narravid.errors import Cause, InputError
from narravid.sources.addresses import as_id
from narravid.sources.refusals import Refusal
from narravid.sources.tracks import choose_captions
from narravid.sources.ytdlp import client


class Found(NamedTuple):
    """A search result. A site may leave out the views and the length."""

    id: str
    rank: int
    views: int | None
    seconds: float | None


class Measures(NamedTuple):
    views: int | None
    seconds: float | None
    words: int


def search(recipe: Recipe, options: SiteOptions, query: str) -> list[Found]:
    """A site that blocks us may find nothing, so that is a refusal."""
    found = [
        Found(entry["id"], rank, entry.get("view_count"), entry.get("duration"))
        for rank, entry in enumerate(client(options).search(query, recipe.top), 1)
        if entry.get("id") and as_id(str(entry["id"])) == entry["id"]
    ]
    if not found:
        raise Refusal(Cause.NO_VIDEO, "the search finds nothing")
    return found


def measure(recipe: Recipe, options: SiteOptions, address: str) -> Measures:
    """Captions can be withheld from a client that is blocked, so their lack is a refusal."""
    site = client(options)
    info = site.look_up(address, with_captions=True)
    captions = choose_captions(info, recipe.language, translated=recipe.translated_captions)
    if not captions:
        raise Refusal(Cause.NO_CUES, f"no captions in {recipe.language}")
    with tempfile.TemporaryDirectory() as folder:
        site.save(info, captions.track, path := Path(folder) / "captions", is_captions=True)
        return Measures(info.get("view_count"), info.get("duration"), _count_words(path))


def _count_words(captions: Path) -> int:
    """Just as `build` will: without sounds such as [Music], and a rolling line only once."""
    from narravid.narration.subtitles import read_subtitles  # only the child needs it

    try:
        return sum(len(cue.text.split()) for cue in read_subtitles(captions))
    except InputError as error:
        if error.problem.cause is Cause.NO_CUES:
            return 0
        raise
