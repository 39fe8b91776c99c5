"""The joint embedding's examples, and a batch of them."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from narravid.corpus import Corpus
from narravid.models.embedding.losses import negative_weights
from narravid.query.spaces import Space
from narravid.records import Clip, Excerpt
from narravid.training.lines import Line, grown, nearby, widened
from narravid.training.settings import EmbeddingSettings
from narravid.training.videos import Examples


class Pair(NamedTuple):
    """A span and its text or, for MIL-NCE, the texts of which one should fit."""

    start: float
    end: float
    texts: tuple[str, ...]


@dataclass(frozen=True)
class PairBatch:
    texts: list[str]
    # Each distinct span once, and for each pair the number of its own.
    excerpts: list[Excerpt]
    excerpt_of: Tensor
    weights: Tensor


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
    is_narration = origin not in ("captions", "segments")
    # Each caption describes the whole video, and has no neighbours to grow by.
    seconds, words = (
        (0, 0) if origin == "captions" else (settings.min_clip_seconds, settings.min_clip_words)
    )
    clips = sorted(clips, key=attrgetter("start"))
    lines = [Line(clip.start, clip.end, clip.text) for clip in clips]
    pairs = []
    for number, clip in enumerate(clips):
        if is_narration and settings.pairs == "visible" and clip.visible is False:
            continue
        if settings.loss == "mil-nce":
            line = widened(lines[number], seconds)
            texts = tuple(lines[n].text for n in nearby(lines, number, settings.candidates))
        else:
            line = grown(lines, number, min_seconds=seconds, min_words=words)
            texts = (line.text,)
        is_moved = is_narration and settings.spans == "shown" and clip.shown_start is not None
        shift = (clip.shown_start or 0) - clip.start if is_moved else 0
        pairs.append(Pair(max(0.0, line.start + shift), line.end + shift, texts))
    # Neighbours often grow into the same run.
    return list(dict.fromkeys(pairs))


def pair_batch(
    drawn: Sequence[tuple[Examples[Pair], Pair]], space: Space, settings: EmbeddingSettings
) -> PairBatch:
    spans = {(video.video_id, pair.start, pair.end): video for video, pair in drawn}
    numbers = {span: number for number, span in enumerate(spans)}
    return PairBatch(
        texts=[text for _, pair in drawn for text in pair.texts],
        excerpts=[space.excerpt(video.rows, *span[1:]) for span, video in spans.items()],
        excerpt_of=torch.tensor([numbers[v.video_id, pair.start, pair.end] for v, pair in drawn]),
        weights=_weights([v.video_id for v, _ in drawn], [pair for _, pair in drawn], settings),
    )


def _weights(ids: Sequence[str], pairs: Sequence[Pair], settings: EmbeddingSettings) -> Tensor:
    videos = _numbered(ids)
    shares = {"plain": None, "weighted": settings.same_video_share, "off": 0.0}
    weights = negative_weights(videos, same_video_share=shares[settings.same_video_negatives])
    if settings.false_negatives == "kept":
        return weights
    starts, ends = torch.tensor([pair[:2] for pair in pairs]).T
    # Subtitle lines run into each other a little, which does not make them the same clip.
    middles = (starts + ends) / 2
    holds_middle = (starts[:, None] <= middles) & (middles <= ends[:, None])
    overlaps = (holds_middle | holds_middle.T) & (videos[:, None] == videos)
    texts = _numbered(["\n".join(pair.texts) for pair in pairs])
    return weights.masked_fill_(overlaps | (texts[:, None] == texts), 0)


def _numbered(values: Sequence[str]) -> Tensor:
    return torch.from_numpy(np.unique(values, return_inverse=True)[1])
