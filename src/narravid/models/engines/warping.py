"""Dynamic time warping."""

import numpy as np
from numpy.typing import NDArray

from narravid.vectors import Vectors


def first_columns(costs: Vectors) -> NDArray[np.int64]:
    """Where the cheapest path from corner to corner enters each row.

    A step goes right, down, or both.
    """
    # Entering a row at column a and leaving at b costs `before[b + 1] - before[a]`, so one running
    # minimum settles a whole row.
    before = np.pad(costs.cumsum(axis=1, dtype=np.float64), ((0, 0), (1, 0)))
    totals = np.full((len(costs) + 1, costs.shape[1] + 1), np.inf)
    totals[0, 0] = 0
    entries = np.empty(costs.shape)
    for row, sums in enumerate(before):
        entries[row] = np.minimum(totals[row, :-1], totals[row, 1:]) - sums[:-1]
        totals[row + 1, 1:] = np.minimum.accumulate(entries[row]) + sums[1:]

    firsts, stop = np.empty(len(costs), np.int64), costs.shape[1]
    for row in reversed(range(len(costs))):
        first = firsts[row] = entries[row, :stop].argmin()
        stop = int(first + (totals[row, first + 1] < totals[row, first]))
    return firsts
