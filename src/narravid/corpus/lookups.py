"""The index look-ups behind search."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from lance.query import FullTextOperator, MatchQuery

from narravid import ledger
from narravid.corpus.columns import unpack
from narravid.corpus.reader import Corpus
from narravid.corpus.tables import SOURCES, is_among, store_errors
from narravid.records import Halves, Stream
from narravid.spans import rows_in
from narravid.vectors import Vectors

# A million vectors of width 768 take 500 MB.
_MOST_ROWS_LOADED = 4_000_000
# A text is far from every picture, so its neighbours lie in many partitions: more in a large index.
# They also differ by less than the index's estimates err, so their own vectors put them in order.
_THOROUGH = {"minimum_nprobes": 64, "search_effort": 0.45, "refine_factor": 1}
_QUICK = {"nprobes": 4, "approx_mode": "fast"}

# A block's first feature row, and its row id in the table.
_Block = tuple[int, int]


class Place(NamedTuple):
    """A moment without its vector."""

    video_id: str
    start: float
    end: float
    text: str


def nearest_moments(
    corpus: Corpus, stream: Stream, vector: Vectors, count: int, *, outside: str | None = None
) -> dict[Place, float]:
    """The nearest moments with their cosines, nearest first, but none of the video `outside`."""
    found = _nearest(corpus, stream, Place._fields, outside, q=vector, k=count, **_THOROUGH)
    return {Place(*place): 1 - distance for *place, distance in found}


def nearest_videos(
    corpus: Corpus, stream: Stream, vectors: Vectors, count: int, *, outside: str | None
) -> list[dict[str, float]]:
    """For each vector, the videos of its nearest moments with their least distances, nearest first.

    It is quick, and sure to find only what is very near. A distance is 1 less the cosine, but from
    an index that holds every row it is an estimate of twice that.
    """
    columns, nearest = ("query_index", "video_id"), {"q": vectors, "k": count, **_QUICK}
    videos: list[dict[str, float]] = [{} for _ in vectors]
    for number, video_id, distance in _nearest(corpus, stream, columns, outside, **nearest):
        videos[number].setdefault(video_id, distance)
    return videos


def load_vector_index(corpus: Corpus, stream: Stream) -> None:
    """Read the index now, if it is small enough, rather than a part with each search."""
    if (name := ledger.moments_of(stream)) in corpus.tables:
        with store_errors("read", corpus.folder):
            for index in corpus.tables[name].describe_indices():
                if index.field_names == ["vector"] and index.num_rows_indexed <= _MOST_ROWS_LOADED:
                    corpus.tables[name].prewarm_index(index.name)


def matching_clips(
    corpus: Corpus, query: str, count: int, *, every_word: bool, within: str | None = None
) -> dict[Place, float]:
    """Clips that say the query's words, stemmed and without stop words, with their BM25 scores."""
    if ledger.CLIPS not in corpus.tables:
        return {}
    operator = FullTextOperator.AND if every_word else FullTextOperator.OR
    with store_errors("read", corpus.folder):
        found = corpus.tables[ledger.CLIPS].to_table(
            [*Place._fields, "_score"],
            full_text_query=MatchQuery(query, "text", operator=operator),
            filter=within and is_among([within]),
            prefilter=True,
            limit=count,
        )
    return {Place(*place): score for *place, score in _rows(found, *Place._fields, "_score")}


def rows_at(
    corpus: Corpus, stream: Stream, places: Iterable[Place], rows_of: Callable[..., range] = rows_in
) -> dict[Place, Halves]:
    """The feature rows of each place that has any. Only the blocks that hold them are read."""
    places = list(places)
    if not places or (name := ledger.features_of(stream)) not in corpus.tables:
        return {}
    with store_errors("read", corpus.folder):
        table = corpus.tables[name]
        listing = table.to_table(
            ["video_id", "first_row"],
            filter=is_among({place.video_id for place in places}),
            with_row_id=True,
        )
        blocks: dict[str, list[_Block]] = defaultdict(list)
        for video_id, first_row, row_id in sorted(
            _rows(listing, "video_id", "first_row", "_rowid")
        ):
            blocks[video_id].append((first_row, row_id))
        wanted = {
            place: _blocks_around(place, blocks[place.video_id], stream)
            for place in places
            if place.video_id in blocks
        }
        if not (row_ids := sorted({row_id for own in wanted.values() for _, row_id in own})):
            return {}
        found = table.to_table(
            ["rows"], filter=f"_rowid IN ({', '.join(map(str, row_ids))})", with_row_id=True
        )
        by_row_id = dict(zip(found["_rowid"].to_pylist(), unpack(found["rows"]), strict=True))
    result = {}
    for place, own in wanted.items():
        first, _ = own[0]
        rows = np.concatenate([by_row_id[row_id] for _, row_id in own])
        span = rows_of(
            place.start, place.end, rate=stream.rows_per_second, row_count=first + len(rows)
        )
        result[place] = rows[span.start - first : span.stop - first]
    return result


def source_facts(corpus: Corpus, video_ids: Collection[str], field: str) -> dict[str, Any]:
    """One field of each video's `Source`, which is quicker to read than the record."""
    batches = corpus.tables.batches(SOURCES, video_ids, ["video_id", field])
    return {row["video_id"]: row[field] for batch in batches for row in batch.to_pylist()}


def _nearest(
    corpus: Corpus, stream: Stream, columns: Iterable[str], outside: str | None, **nearest: Any
) -> Iterable[tuple[Any, ...]]:
    """These columns of each moment found, and then its distance."""
    if (name := ledger.moments_of(stream)) not in corpus.tables:
        return ()
    columns = [*columns, "_distance"]
    with store_errors("read", corpus.folder):
        found = corpus.tables[name].to_table(
            columns,
            nearest={"column": "vector", "metric": "cosine", **nearest},
            filter=outside and f"NOT {is_among([outside])}",
            prefilter=True,
        )
    return _rows(found, *columns)


def _rows(table: pa.Table, *columns: str) -> Iterator[tuple[Any, ...]]:
    return zip(*(table[name].to_pylist() for name in columns), strict=True)


def _blocks_around(place: Place, blocks: list[_Block], stream: Stream) -> list[_Block]:
    """The blocks that a place touches."""
    first, last = (
        bisect_right(blocks, seconds * stream.rows_per_second, key=lambda block: block[0]) - 1
        for seconds in (place.start, place.end)
    )
    return blocks[first : last + 1]
