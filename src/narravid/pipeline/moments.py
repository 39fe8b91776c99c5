"""The stage that gives search a vector for each clip and each stretch where nobody speaks."""

from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

import numpy as np

from narravid.ledger import CLIPS
from narravid.records import Moment, Stream
from narravid.runner.stage import Job
from narravid.spans import divide, gaps, rows_in
from narravid.vectors import unit, unit_rows

_WINDOW_SECONDS = 5.0
_SHORTEST_GAP_SECONDS = 1.0


def index_moments(job: Job, *, stream: Stream) -> Iterator[Moment]:
    if (rows := job.rows(stream)) is None:
        return
    spoken = [(clip.start, clip.end, clip.text) for clip in job.inputs[CLIPS]]
    silent = [
        (*window, "")
        for start, end in gaps([span[:2] for span in spoken], job.shape.duration)
        if end - start >= _SHORTEST_GAP_SECONDS or not spoken
        for window in divide(start, end, max_seconds=_WINDOW_SECONDS)
    ]
    # Captions share their span, which needs only one moment.
    for (start, end), same_span in groupby(sorted(spoken + silent), itemgetter(0, 1)):
        text = next(same_span)[2]
        shown = rows_in(start, end, rate=stream.rows_per_second, row_count=len(rows))
        vector = unit(unit_rows(rows, shown).mean(axis=0)).astype(np.float16)
        yield Moment(job.source.id, start, end, text, vector)
