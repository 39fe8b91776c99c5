"""What the filters say of all clips or triplets, as columns: millions are too many for records.

Each table has some videos' rows in order, with their `video_id`, `ordinal` and `visibility`.
"""

from collections.abc import Collection, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from narravid import ledger
from narravid.corpus.reader import Corpus
from narravid.filtering import failed_checks


def clip_verdicts(corpus: Corpus, video_ids: Collection[str] | None = None) -> Iterator[pa.Table]:
    """With `rejection`, which is "not_visible" or null."""
    for table in corpus.clip_tables(video_ids, columns=()):
        yield table.append_column("rejection", _where(pc.invert(table["visible"]), "not_visible"))


def triplet_verdicts(
    corpus: Corpus, video_ids: Collection[str] | None = None
) -> Iterator[pa.Table]:
    """With `question`, `answer`, and `rejection`, the first check failed."""
    columns = ["question", "answer", "scores", "rejection"]
    can_look = corpus.manifest.seeing_stream is not None
    for table in corpus.sighted(ledger.TRIPLETS, ledger.answers_of, video_ids, columns):
        # Imported triplets have no scores, and count as checked.
        is_ours = pc.list_value_length(table["scores"]).to_numpy() > 0
        failures = failed_checks(
            round_trip=_scores(table["scores"], "round_trip"),
            visibility=table["visibility"].fill_null(1).to_numpy(),
            awaits_look=can_look & is_ours & ~table["looked_at"].to_numpy(),
            filters=corpus.filters,
        )
        reasons = (_where(fails, reason) for reason, fails in failures.items())
        rejection = pc.coalesce(table["rejection"], *reasons)
        yield table.drop_columns(["scores", "rejection"]).append_column("rejection", rejection)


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
