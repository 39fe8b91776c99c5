"""The two things that `collect` asks of a site. Both run in a child process."""

import html
import json
import re
import tempfile
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from narravid.download_settings import Recipe, SiteOptions
from narravid.errors import Cause
from narravid.sources.addresses import as_id
from narravid.sources.refusals import Refusal
from narravid.sources.tracks import choose_captions
from narravid.sources.ytdlp import client

# Cue numbers and times, a WebVTT header, tags, and sounds such as [Music].
_UNSPOKEN = re.compile(
    r"(?m)^(?:\d+\n)?.*-->.*$|\AWEBVTT.*(?:\n.+)*|<[^<>]{0,200}>|\[[^][]{0,80}\]"
)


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
        if entry and entry.get("id") and as_id(str(entry["id"])) == entry["id"]
    ]
    if not found:
        raise Refusal(Cause.NO_VIDEO, "the search finds nothing")
    return found


def measure(recipe: Recipe, options: SiteOptions, address: str) -> Measures:
    """Captions can be withheld from a client that is blocked, so their lack is a refusal."""
    site = client(options)
    info = site.look_up(address)
    captions = choose_captions(info, recipe.language, translated=recipe.translated_captions)
    if not captions or captions.track["ext"] not in ("json3", "vtt", "srt"):
        raise Refusal(Cause.NO_CUES, f"no captions in {recipe.language}")
    with tempfile.TemporaryDirectory() as folder:
        site.save(info, captions.track, path := Path(folder) / "captions", is_captions=True)
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    if captions.track["ext"] == "json3":
        events = json.loads(text).get("events", ())
        text = "\n".join("".join(s.get("utf8", "") for s in e.get("segs", ())) for e in events)
    lines = [line.split() for line in html.unescape(_UNSPOKEN.sub("", text)).splitlines()]
    # Rolling captions show each line several times.
    words = sum(len(line) for line, _ in groupby(filter(None, lines)))
    return Measures(info.get("view_count"), info.get("duration"), words)
