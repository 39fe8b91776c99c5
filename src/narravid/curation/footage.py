"""Whether two videos have the same footage, judged from their feature rows.

Videos of one series look alike row by row, and a watermark or a border shifts every row of a true
copy. So what counts is that the two change in step: their rows, less their medians, must correlate.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from numpy.typing import NDArray

from narravid.records import Halves
from narravid.vectors import Vectors, pieces, unit

# Gives a video's unit rows by their numbers, since those of a long one are too many to hold.
_View = Callable[[NDArray[np.intp]], Vectors]

_PROBES = 4
_PROBE_SECONDS = 4

# The shared footage must be this much of the shorter video: a common opening is not enough.
_MIN_SHARE = 0.6
_MIN_CORRELATION = 0.42
_MIN_COSINE = 0.86
# Where nothing changes there is nothing to correlate: the match must be almost exact, or else
# close and between videos of one length.
_CERTAIN_COSINE = 0.99
_LIKE_STILLS_COSINE = 0.94
_MIN_ROWS = 4
_SAMPLED_ROWS = 64
_OFFSETS_TRIED = 3
_MAX_COMPARED_ROWS = 2048
# Rows of any scale are the same if they differ by this share of how much they change over time.
_ROUNDING_SHARE = 0.1


def probes(rows: Halves, rate: float) -> Vectors:
    """A few vectors from all along a video, to look up in the index."""
    length = max(1, round(_PROBE_SECONDS * rate))
    firsts = np.unique(
        ((np.arange(_PROBES) + 0.5) / _PROBES * max(0, len(rows) - length)).astype(int)
    )
    return unit([unit(rows[first : first + length]).mean(axis=0) for first in firsts])


def is_same_footage(one: Halves, other: Halves) -> bool:
    short, long = sorted((one, other), key=len)
    sample = unit(short[:: max(1, len(short) // _SAMPLED_ROWS)])
    best_fits = np.max([(sample @ unit(long[p]).T).max(axis=1) for p in pieces(len(long))], axis=0)
    if np.sort(best_fits)[int(len(sample) * (1 - _MIN_SHARE)) :].mean() < _MIN_COSINE:
        return False  # no offset could do, so none is looked for
    are_like_stills = abs(len(one) - len(other)) <= 1 and _is_still(one) and _is_still(other)
    enough = _LIKE_STILLS_COSINE if are_like_stills else _CERTAIN_COSINE
    return any(_are_alike(*pair, enough) for pair in _aligned(short, long))


def are_same_rows(one: Halves, other: Halves) -> bool:
    """The test for features that the thresholds above were not set for: equal but for rounding."""
    if one.shape != other.shape:
        return False
    compared = slice(None, None, math.ceil(len(one) / _MAX_COMPARED_ROWS))
    rows = one[compared].astype(np.float32)
    change = np.linalg.norm(rows - rows.mean(axis=0))
    return bool(np.linalg.norm(rows - other[compared]) <= _ROUNDING_SHARE * change)


def _aligned(short: Halves, long: Halves) -> Iterator[tuple[Vectors, Vectors]]:
    """The rows that two videos would share, at each of the likeliest offsets."""
    for view in (partial(_at, long), partial(_between, long)):
        for offset in _likeliest_offsets(short, view, len(long)):
            first, stop = max(0, -offset), min(len(short), len(long) - offset)
            shared = np.arange(first, stop, math.ceil((stop - first) / _MAX_COMPARED_ROWS))
            yield _at(short, shared), view(shared + offset)


def _at(rows: Halves, numbers: NDArray[np.intp]) -> Vectors:
    return unit(rows[numbers])


def _between(rows: Halves, numbers: NDArray[np.intp]) -> Vectors:
    """A trimmed copy is sampled between the original's rows, which matters where things move."""
    return unit(_at(rows, numbers) + _at(rows, np.minimum(numbers + 1, len(rows) - 1)))


def _in_pieces(view: _View, count: int) -> Iterator[Vectors]:
    numbers = np.arange(count)
    return (view(numbers[piece]) for piece in pieces(count))


def _mean(view: _View, count: int) -> Vectors:
    return np.asarray(sum(rows.sum(axis=0) for rows in _in_pieces(view, count)) / count)


def _is_still(rows: Halves) -> bool:
    mean = _mean(partial(_at, rows), len(rows))
    return len(rows) >= _MIN_ROWS and bool(np.linalg.norm(mean) > 0.998)


def _likeliest_offsets(short: Halves, long: _View, length: int) -> list[int]:
    """Where in the long video the short one may begin, which can be before its start."""
    overhang = int(len(short) * (1 - _MIN_SHARE))
    totals, counts = np.zeros((2, length + 2 * len(short)))
    sampled = np.unique(np.linspace(0, len(short) - 1, _SAMPLED_ROWS).astype(int))
    sample = _at(short, sampled) - _mean(partial(_at, short), len(short))
    centre = _mean(long, length)
    all_fits = np.hstack([sample @ (rows - centre).T for rows in _in_pieces(long, length)])
    for row, fits in zip(sampled, all_fits, strict=True):
        # Index `len(short) + offset` gathers the fits along that offset's diagonal.
        diagonal = slice(len(short) - row, len(short) - row + length)
        totals[diagonal] += fits
        counts[diagonal] += 1
    offsets = np.arange(-overhang, length - len(short) + overhang + 1)
    means = (totals / np.maximum(counts, 1))[offsets + len(short)]
    return [int(offset) for offset in offsets[np.argsort(-means)[:_OFFSETS_TRIED]]]


def _are_alike(one: Vectors, other: Vectors, enough: float) -> bool:
    """From the cosine `enough` up, they need not change in step."""
    if (cosine := _mean_cosine(one, other)) >= enough:
        return True
    if cosine < _MIN_COSINE or len(one) < _MIN_ROWS:
        return False
    # With medians and unit lengths, a striking shared intro counts only for its share of the time.
    one, other = (unit(rows - np.median(rows, axis=0)) for rows in (one, other))
    return _mean_cosine(one, other) >= _MIN_CORRELATION


def _mean_cosine(one: Vectors, other: Vectors) -> float:
    return float((one * other).sum(axis=1).mean())
