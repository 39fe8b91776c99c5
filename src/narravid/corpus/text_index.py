"""The index of the clips' words. It costs half of an import's time, so it grows alongside."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np
from lance import LanceDataset

# A file with this many rows is not compacted for its size, so it can be indexed at once.
FULL_FILE_ROWS = 2**17
# Making a segment takes about 70 bytes of memory a row, so none has many more.
MAX_SEGMENT_ROWS = 2**21

# With ICU, Lance would drop the stop words of every language, and so "pour", "pot" and "dig".
_STOP_WORDS = """
a about above after again against all am an and any are as at be because been before being below
between both but by can d did do does doing don down during each few for from further had has have
having he her here hers herself him himself his how i if in into is it its itself just ll m me more
most my myself no nor not now of off on once only or other our ours ourselves out over own re s same
she should so some such t than that the their theirs them themselves then there these they this
those through to too under until up ve very was we were what when where which while who whom why
will with you your yours yourself yourselves
"""
# ICU finds the words of Chinese, Japanese and Thai too. Lance would merge several workers' parts,
# which costs half as much again.
_OPTIONS: dict[str, Any] = {
    "column": "text",
    "index_type": "INVERTED",
    # Lance does not report the stop words, so other options need another name.
    "name": "words",
    "base_tokenizer": "icu/split",
    "custom_stop_words": _STOP_WORDS.split(),
    "num_workers": 1,
}
_SEGMENTS_AT_ONCE = 2
# A search probes every segment, so they grow with the table.
_SEGMENT_SHARE = 0.2


def index_text(table: LanceDataset, *, as_empty: bool = False) -> None:
    """Start afresh. Even an empty index tells a search how to find words."""
    for index in _indexes(table):
        table.drop_index(index.name)
    table.create_scalar_index(**_OPTIONS, train=not as_empty)


class TextIndexer:
    """Indexes large files of clips in the background, while the writer goes on."""

    def __init__(self) -> None:
        self._executor = ThreadPoolExecutor(_SEGMENTS_AT_ONCE)
        self._under_way: dict[Future[Any], list[int]] = {}

    def follow(self, table: LanceDataset) -> None:
        """Take in the segments that are finished, and begin one if enough rows have come."""
        if not _is_current(table):
            return
        self._take_in(table, [segment for segment in self._under_way if segment.done()])
        waiting = {id: rows for id, rows in self._waiting(table).items() if rows >= FULL_FILE_ROWS}
        if sum(waiting.values()) >= min(table.count_rows() * _SEGMENT_SHARE, MAX_SEGMENT_ROWS):
            self._begin(table, waiting, parts=1)

    def finish(self, table: LanceDataset) -> None:
        """Index what is left, unless that is little, and wait for it."""
        if not _is_current(table):
            index_text(table, as_empty=True)
        waiting = self._waiting(table)
        if self._under_way or max(waiting.values(), default=0) >= FULL_FILE_ROWS:
            self._begin(table, waiting, parts=_SEGMENTS_AT_ONCE)
        self._take_in(table, list(self._under_way))

    def close(self) -> None:
        """What is under way cannot be stopped, and must end before another writer begins."""
        self._executor.shutdown(cancel_futures=True)

    def _waiting(self, table: LanceDataset) -> dict[int, int]:
        """The rows of each file that no segment has."""
        held = (segment.fragment_ids for index in _indexes(table) for segment in index.segments)
        taken = set().union(*held, *self._under_way.values())
        fragments = (table.get_fragment(id) for id in table.fragment_ids() if id not in taken)
        return {fragment.fragment_id: fragment.physical_rows for fragment in fragments if fragment}

    def _begin(self, table: LanceDataset, rows: dict[int, int], *, parts: int) -> None:
        parts = max(parts, round(sum(rows.values()) / MAX_SEGMENT_ROWS))
        for ids in filter(None, (part.tolist() for part in np.array_split(list(rows), parts))):
            # The writer changes its own handle.
            snapshot = table.checkout_version(table.version)
            segment = self._executor.submit(
                snapshot.create_index_uncommitted, **_OPTIONS, replace=True, fragment_ids=ids
            )
            self._under_way[segment] = ids

    def _take_in(self, table: LanceDataset, segments: list[Future[Any]]) -> None:
        if made := [segment.result() for segment in segments]:
            table.commit_existing_index_segments(_OPTIONS["name"], _OPTIONS["column"], made)
        for segment in segments:
            del self._under_way[segment]


def _indexes(table: LanceDataset) -> Iterator[Any]:
    return (index for index in table.describe_indices() if index.field_names == ["text"])


def _is_current(table: LanceDataset) -> bool:
    """Segments that find words in different ways cannot make up one index."""
    return [index.name for index in _indexes(table)] == [_OPTIONS["name"]]
