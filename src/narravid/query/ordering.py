"""Placing steps in time, in their order. Scores are (seconds, steps), with no fewer seconds."""

from collections.abc import Iterator

import numpy as np

from narravid.vectors import Vectors


def best_seconds(scores: Vectors) -> list[int]:
    """CrossTask's assignment: one second for each step, rising, with the greatest sum."""
    totals = []
    before = np.zeros(len(scores))
    for column in scores.T:
        totals.append(before + column)
        before = np.concatenate([[-np.inf], np.maximum.accumulate(totals[-1])[:-1]])
    seconds = [len(scores)]
    for total in reversed(totals):
        seconds.append(int(total[: seconds[-1]].argmax()))
    return seconds[:0:-1]


def best_spans(gains: Vectors) -> list[range]:
    """A run of seconds for each step, in order and apart, with the greatest sum.

    A second that is not worth including has a gain below 0.
    """
    openings, totals = [], []
    before = np.zeros(len(gains) + 1)  # the best sum of the earlier steps, by where they end
    for column in gains.T:
        sums = np.concatenate([[0], column.cumsum(dtype=np.float64)])
        openings.append(before - sums)
        totals.append(sums + np.concatenate([[-np.inf], np.maximum.accumulate(openings[-1])[:-1]]))
        before = np.maximum.accumulate(totals[-1])

    def backwards() -> Iterator[range]:
        start = len(gains)
        for opening, total in zip(reversed(openings), reversed(totals), strict=True):
            stop = int(total[: start + 1].argmax())
            start = int(opening[:stop].argmax())
            yield range(start, stop)

    return list(backwards())[::-1]
