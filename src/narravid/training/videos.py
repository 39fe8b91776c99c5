"""Which videos a run learns from and validates on, and reading them a batch at a time."""

import math
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from narravid.corpus import Corpus
from narravid.digests import digest
from narravid.errors import CorpusError
from narravid.evaluation.splits import videos_in
from narravid.query.features import videos_with_rows, whole_videos
from narravid.records import Excerpt, Stream, Video
from narravid.training.settings import Training

E = TypeVar("E")

_HELD_OUT_SHARE = 0.1
_MAX_HELD_OUT = 1000
_CACHE_BYTES = 2**29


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
    with_rows = videos_with_rows(corpus, streams)

    def usable(videos: Iterable[Video]) -> list[Video]:
        kept = (v for v in videos if v.id in with_rows and v.id in among and not v.excluded)
        originals = {v.duplicate_of or v.id: v for v in sorted(kept, key=_copies_first)}
        return sorted(originals.values(), key=lambda video: digest("held out", video.id))

    train = usable(videos_in(corpus, settings.split))
    held_out = usable(v for v in corpus.videos() if v.split == "val" and settings.split == "train")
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


def _copies_first(video: Video) -> bool:
    return video.duplicate_of is None


def _drawn(videos: list[Video], share: float, seed: int) -> list[Video]:
    """The first of an order in which every beginning has each category's fair part."""
    by_category = defaultdict(list)
    for video in sorted(videos, key=lambda video: digest(seed, video.id)):
        by_category[video.category].append(video)
    places = {v.id: (n + 0.5) / len(own) for own in by_category.values() for n, v in enumerate(own)}
    ordered = sorted(videos, key=lambda video: (places[video.id], digest(seed, video.id)))
    return ordered[: max(1, math.floor(share * len(videos) + 0.5))]


@dataclass(frozen=True)
class Examples(Generic[E]):
    video_id: str
    rows: Excerpt
    items: list[E]


class ExampleReader(Generic[E]):
    """Reads videos by id. The latest stay in memory, which for a small corpus is all of them."""

    def __init__(
        self,
        corpus: Corpus,
        streams: Sequence[Stream],
        examples_of: Callable[[Collection[str]], dict[str, list[E]]],
    ) -> None:
        self._corpus = corpus
        self._streams = streams
        self._examples_of = examples_of
        self._held: OrderedDict[str, Examples[E]] = OrderedDict()
        self._bytes = 0

    def read(self, video_ids: Sequence[str]) -> list[Examples[E]]:
        if new := [id for id in video_ids if id not in self._held]:
            items = self._examples_of(new)
            for id, rows in whole_videos(self._corpus, self._streams, new):
                self._held[id] = Examples(id, rows, items.get(id, []))
                self._bytes += _size(self._held[id])
        found = [self._held[id] for id in video_ids]
        while self._bytes > _CACHE_BYTES:
            self._bytes -= _size(self._held.popitem(last=False)[1])
        return found


def _size(examples: Examples[E]) -> int:
    return sum(rows.nbytes for rows in examples.rows) + 500 * len(examples.items)
