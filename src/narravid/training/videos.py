"""Which videos a run learns from and validates on."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from narravid.corpus import Corpus
from narravid.corpus.tables import if_few
from narravid.digests import digest
from narravid.errors import CorpusError
from narravid.evaluation.splits import in_split
from narravid.filtering import one_of_each
from narravid.query.features import videos_with_rows
from narravid.records import Stream, Video
from narravid.training.settings import Training

_HELD_OUT_SHARE = 0.1
_MAX_HELD_OUT = 1000


@dataclass(frozen=True)
class Selection:
    train: list[Video]
    # In a fixed random order, so that any number of the first are a fair sample.
    held_out: list[Video]


def select_videos(
    corpus: Corpus, streams: Sequence[Stream], settings: Training, *, among: Collection[str]
) -> Selection:
    """Of the videos `among` those with examples, all that are not excluded and copy no other.

    The val split is held out or, where there is none, a tenth of the training split.
    """
    ids = {id for id in videos_with_rows(corpus, streams) if id in among}
    # In one reading, since each follows all the corpus's links between copies.
    found = corpus.video_columns(if_few(ids))
    videos = [video for video in found if video.id in ids]
    kind = "videos with features and examples"
    train = _usable(in_split(corpus, videos, settings.split, kind)) if videos else []
    held_out = _usable(v for v in videos if v.split == "val" and settings.split == "train")
    if len(held_out) < 2:
        count = min(max(2, round(_HELD_OUT_SHARE * len(train))), _MAX_HELD_OUT, len(train) - 1)
        held_out, train = [*held_out, *train[:count]], train[count:]
    if settings.max_rank:
        train = [v for v in train if v.rank is not None and v.rank <= settings.max_rank]
    if not (train and held_out):
        raise CorpusError(
            f"too little to learn from in the {settings.split} split of {corpus.folder}: training "
            "needs two videos with features and examples, one of them to validate on"
            + (f", and a search rank up to {settings.max_rank}" if settings.max_rank else "")
        )
    return Selection(_drawn(train, settings.data_share, settings.seed), held_out[:_MAX_HELD_OUT])


def _usable(videos: Iterable[Video]) -> list[Video]:
    kept = one_of_each([video for video in videos if not video.excluded])
    return sorted(kept, key=lambda video: digest("held out", video.id))


def _drawn(videos: list[Video], share: float, seed: int) -> list[Video]:
    """The first of an order in which every beginning has each category's fair part."""
    shuffled = sorted(videos, key=lambda video: digest(seed, video.id))
    by_category = defaultdict(list)
    for video in shuffled:
        by_category[video.category].append(video)
    places = {v.id: (n + 0.5) / len(own) for own in by_category.values() for n, v in enumerate(own)}
    ordered = sorted(shuffled, key=lambda video: places[video.id])
    return ordered[: max(1, math.floor(share * len(videos) + 0.5))]
