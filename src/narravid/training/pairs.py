"""The joint embedding's examples."""

from collections.abc import Collection, Mapping
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from narravid.corpus import Corpus
from narravid.records import Clip, is_narration
from narravid.training.lines import Line, grown, nearby, widened
from narravid.training.settings import EmbeddingSettings


class Pair(NamedTuple):
    """A span and its text or, for MIL-NCE, the texts of which one should fit."""

    start: float
    end: float
    texts: tuple[str, ...]


def pairs_of(
    corpus: Corpus,
    video_ids: Collection[str],
    settings: EmbeddingSettings,
    origins: Mapping[str, str | None],
) -> dict[str, list[Pair]]:
    """`origins` says where each video's words are from."""
    return {
        id: _pairs(list(clips), settings, origins[id])
        for id, clips in groupby(corpus.clips(video_ids), attrgetter("video_id"))
    }


def _pairs(clips: list[Clip], settings: EmbeddingSettings, origin: str | None) -> list[Pair]:
    # People wrote a benchmark's sentences, so no check overrules those.
    is_spoken = is_narration(origin)
    # Each caption describes the whole video, and has no neighbours to grow by.
    seconds, words = (
        (0, 0) if origin == "captions" else (settings.min_clip_seconds, settings.min_clip_words)
    )
    clips = sorted(clips, key=attrgetter("start"))
    lines = [Line(clip.start, clip.end, clip.text) for clip in clips]
    pairs = []
    for number, clip in enumerate(clips):
        if is_spoken and settings.pairs == "visible" and clip.visible is False:
            continue
        if settings.loss == "mil-nce":
            line = widened(lines[number], seconds)
            texts = tuple(lines[n].text for n in nearby(lines, number, settings.candidates))
        else:
            line = grown(lines, number, min_seconds=seconds, min_words=words)
            texts = (line.text,)
        shift = clip.shown_span[0] - clip.start if is_spoken and settings.spans == "shown" else 0
        pairs.append(Pair(max(0.0, line.start + shift), line.end + shift, texts))
    # Neighbours often grow into the same run.
    return list(dict.fromkeys(pairs))
