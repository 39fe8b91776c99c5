"""Batches of the joint embedding's pairs. They are arrays, so that drawing keeps up with a GPU."""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from narravid.models.embedding.losses import negative_weights
from narravid.models.embedding.networks import JointEmbedding
from narravid.query.trained_space import TrainedSpace
from narravid.records import Excerpt
from narravid.training.course import Visit
from narravid.training.pairs import Pair
from narravid.training.settings import EmbeddingSettings

# About what Python takes for a pair's text and its view of the rows.
_PAIR_BYTES = 300


@dataclass(frozen=True)
class VideoPairs:
    """One video's pairs in order of their spans, and each distinct span's clip once."""

    spans: NDArray[np.float32]
    text_marks: NDArray[np.int64]
    # (pairs, texts of each), and these and the clips as the network has condensed them.
    texts: NDArray[Any]
    clips: NDArray[Any]
    clip_of: NDArray[np.int64]
    nbytes: int


class Facts(NamedTuple):
    """What the loss needs to know of each pair. Each is an array, and later a tensor."""

    video: Any
    span: Any
    text_mark: Any
    # False if it has the clip of the pair before.
    is_new_clip: Any


class PairShare(NamedTuple):
    texts: Sequence[Any]
    clips: Sequence[Any]
    facts: Facts


def condensed(pairs: Sequence[Pair], video: Excerpt, space: TrainedSpace) -> VideoPairs:
    pairs, numbers = sorted(pairs), dict[tuple[float, float], int]()
    clip_of = np.array([numbers.setdefault(pair[:2], len(numbers)) for pair in pairs])
    clips = space.network.condense_excerpts([space.excerpt(video, *span) for span in numbers])
    texts = space.network.condense_texts([text for pair in pairs for text in pair.texts])
    # Unlike `hash`, this is the same in every process.
    marks = (blake2b("\n".join(pair.texts).encode(), digest_size=8).digest() for pair in pairs)
    held = video if clips.dtype == object else (clips,)
    return VideoPairs(
        spans=np.array(list(numbers), np.float32)[clip_of],
        text_marks=np.frombuffer(b"".join(marks), np.int64),
        texts=texts.reshape(len(pairs), -1, *texts.shape[1:]),
        clips=clips,
        clip_of=clip_of,
        nbytes=sum(rows.nbytes for rows in held) + _PAIR_BYTES * len(texts),
    )


def draw_pairs(
    visits: Sequence[Visit[VideoPairs]], count: int, network: JointEmbedding
) -> PairShare:
    """Up to so many from each video, without replacement."""
    facts, texts, clips = [], [], []
    for video, number, _, random in visits:
        chosen = np.sort(random.permutation(len(video.spans))[:count])
        clip_of, is_new = video.clip_of[chosen], np.ones(len(chosen), bool)
        is_new[1:] = clip_of[1:] != clip_of[:-1]
        numbers = np.full(len(chosen), number)
        facts.append(Facts(numbers, video.spans[chosen], video.text_marks[chosen], is_new))
        texts.append(video.texts[chosen])
        clips.append(video.clips[clip_of[is_new]])
    return PairShare(
        network.pack_texts(np.concatenate(texts).reshape(-1, *texts[0].shape[2:])),
        network.pack_excerpts(np.concatenate(clips)),
        Facts(*map(np.concatenate, zip(*facts, strict=True))),
    )


def pairing_weights(facts: Facts, settings: EmbeddingSettings) -> Tensor:
    videos, (starts, ends), marks = facts.video, facts.span.T, facts.text_mark
    shares = {"plain": None, "weighted": settings.same_video_share, "off": 0.0}
    weights = negative_weights(videos, same_video_share=shares[settings.same_video_negatives])
    if settings.false_negatives == "kept":
        return weights
    # Subtitle lines run into each other a little, which does not make them the same clip.
    middles = (starts + ends) / 2
    holds_middle = (starts[:, None] <= middles) & (middles <= ends[:, None])
    overlaps = (holds_middle | holds_middle.T) & (videos[:, None] == videos)
    return weights.masked_fill_(overlaps | (marks[:, None] == marks), 0)
