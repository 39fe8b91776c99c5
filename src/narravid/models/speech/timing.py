"""When each token is spoken, by where Whisper listened as it wrote it."""

import numpy as np
from numpy.typing import NDArray

from narravid.vectors import Vectors

STATES_PER_SECOND = 50
_MEDIAN_WIDTH = 7


def token_times(attention: Vectors, seconds: float, *, prompt_length: int) -> list[float]:
    """When each token begins, from (tokens, heads, states) for a sound that lasts `seconds`.

    The first rows are those of the prompt, which count only towards what is usual for a state.
    """
    weights = attention[..., : max(1, int(seconds * STATES_PER_SECOND))]
    weights = weights / np.maximum(weights.sum(axis=-1, keepdims=True), 1e-30)
    weights = (weights - weights.mean(axis=0)) / np.maximum(weights.std(axis=0), 1e-30)
    smooth = [_running_median(own).mean(axis=0) for own in weights[prompt_length:]]
    return [state / STATES_PER_SECOND for state in first_columns(-np.stack(smooth)).tolist()]


def _running_median(rows: Vectors) -> Vectors:
    """By a bubble sort of whole shifted copies, which is far quicker than a sort at each place."""
    margin, length = _MEDIAN_WIDTH // 2, rows.shape[1]
    wide = np.pad(rows, ((0, 0), (margin, margin)), "reflect")
    shifted = [wide[:, first : first + length] for first in range(_MEDIAN_WIDTH)]
    for last in reversed(range(margin, _MEDIAN_WIDTH)):
        for at in range(last):
            pair = shifted[at : at + 2]
            shifted[at : at + 2] = np.minimum(*pair), np.maximum(*pair)
    return shifted[margin]


def first_columns(costs: Vectors) -> NDArray[np.int64]:
    """Dynamic time warping: where the cheapest path from corner to corner enters each row.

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
