"""What the filters say of all clips or triplets, as columns: millions are too many for records.

Each table has some videos' rows in order, with their `video_id`, `ordinal` and `visibility`.
"""

from collections.abc import Callable, Collection, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from narravid import ledger
from narravid.corpus.reader import Corpus
from narravid.filtering import failed_checks
from narravid.records import Stream

_KEYS = ["video_id", "ordinal"]
_VIDEOS_AT_ONCE = 2_000


def clip_verdicts(corpus: Corpus, video_ids: Collection[str] | None = None) -> Iterator[pa.Table]:
    """With `rejection`, which is "not_visible" or null."""
    for table in _sighted(corpus, ledger.CLIPS, [], ledger.visibility_of, video_ids):
        is_unseen = pc.less(table["visibility"], corpus.filters.min_visibility)
        yield table.append_column("rejection", _where(is_unseen, "not_visible"))


def triplet_verdicts(
    corpus: Corpus, video_ids: Collection[str] | None = None
) -> Iterator[pa.Table]:
    """With `question`, `answer`, and `rejection`, the first check failed."""
    columns = ["question", "answer", "scores", "rejection"]
    for table in _sighted(corpus, ledger.TRIPLETS, columns, ledger.answers_of, video_ids):
        failures = failed_checks(
            round_trip=_scores(table["scores"], "round_trip"),
            visibility=table["visibility"].fill_null(1).to_numpy(),
            awaits_look=table["awaits_look"].to_numpy(),
            filters=corpus.filters,
        )
        reasons = (_where(fails, reason) for reason, fails in failures.items())
        rejection = pc.coalesce(table["rejection"], *reasons)
        yield table.drop_columns(["scores", "rejection"]).append_column("rejection", rejection)


def _sighted(
    corpus: Corpus,
    name: str,
    columns: list[str],
    sightings_of: Callable[[Stream], str],
    video_ids: Collection[str] | None,
) -> Iterator[pa.Table]:
    stream = corpus.manifest.seeing_stream
    for group in corpus.groups(video_ids, size=_VIDEOS_AT_ONCE):
        if not (batches := list(corpus.tables.batches(name, group, _KEYS + columns))):
            continue
        table = pa.Table.from_batches(batches)
        keys = table.select(_KEYS).append_column("row", pa.array(np.arange(len(table))))
        seen = keys[:0].select(_KEYS).append_column("visibility", pa.array([], pa.float64()))
        if stream:
            sightings = corpus.tables.batches(sightings_of(stream), group, seen.column_names)
            seen = pa.Table.from_batches(sightings, seen.schema)
        seen = seen.append_column("awaits_look", pa.repeat(False, len(seen)))
        # A join cannot carry a column of lists, so the rows follow it by their numbers.
        joined = keys.join(seen, _KEYS).sort_by([(key, "ascending") for key in _KEYS])
        yield (
            table.take(joined["row"])
            .append_column("visibility", joined["visibility"])
            .append_column("awaits_look", joined["awaits_look"].fill_null(stream is not None))
        )


def _scores(column: pa.ChunkedArray, name: str) -> NDArray[np.float64]:
    """One score of each row. A row that lacks it passes."""
    lists = column.combine_chunks()
    entries, scores = lists.flatten(), np.ones(len(lists))
    is_named = pc.equal(entries.field("key"), name)
    rows = pc.list_parent_indices(lists).filter(is_named).to_numpy()
    scores[rows] = entries.field("value").filter(is_named).to_numpy()
    return scores


def _where(condition: object, reason: str) -> pa.Array:
    return pc.if_else(condition, reason, pa.scalar(None, pa.string()))
