"""The feature rows that a question is about."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from narravid.records import Excerpt, Halves, Stream, Triplet
from narravid.spans import rows_in


def joined(streams: Sequence[Stream], video: Excerpt) -> Halves:
    """A whole video's streams side by side, at the rate of the first."""
    if len(video) == 1:
        return video[0]
    seconds = (np.arange(len(video[0])) + 0.5) / streams[0].rows_per_second
    shown = (
        rows.take((seconds * stream.rows_per_second).astype(int), axis=0, mode="clip")
        for stream, rows in zip(streams, video, strict=True)
    )
    return np.concatenate(list(shown), axis=1)


def is_about_whole_video(question: Triplet) -> bool:
    return question.start == question.end == 0


def rows_about(question: Triplet, rows: Halves, rate: float) -> Halves:
    if is_about_whole_video(question):
        return rows
    span = rows_in(question.start, question.end, rate=rate, row_count=len(rows))
    return rows[span.start : span.stop]


def spread(count: int, limit: int) -> NDArray[np.int64]:
    """The numbers of at most `limit` of `count` rows, evenly apart, by Just Ask's rule."""
    return np.arange(limit) * count // limit if count > limit else np.arange(count)
