"""Arithmetic between spans of time and feature rows. Row `i` shows `(i + 0.5) / rate` seconds."""

import math
from collections.abc import Iterable, Iterator
from itertools import pairwise

Span = tuple[float, float]


def rows_in(start: float, end: float, *, rate: float, row_count: int) -> range:
    """The rows sampled inside a span or, if it falls between two, the one nearest its middle."""
    first = max(0, math.ceil(start * rate - 0.5))
    stop = min(row_count, math.ceil(end * rate - 0.5))
    if first < stop:
        return range(first, stop)
    nearest = min(row_count - 1, max(0, math.floor((start + end) / 2 * rate)))
    return range(nearest, nearest + 1)


def rows_touched(start: float, end: float, *, rate: float, row_count: int) -> range:
    """The papers' rule: from the row in which a span begins to the one in which it ends."""
    first = min(row_count - 1, max(0, math.floor(start * rate)))
    return range(first, min(row_count, max(first, math.floor(end * rate)) + 1))


def gaps(spans: Iterable[Span], duration: float) -> Iterator[Span]:
    """The parts of [0, duration) that no span covers."""
    covered = 0.0
    for start, end in [*sorted(spans), (duration, duration)]:
        if covered < (start := min(start, duration)):
            yield covered, start
        covered = max(covered, end)


def divide(start: float, end: float, *, max_seconds: float) -> Iterator[Span]:
    """Cut a span into the fewest equal parts of at most `max_seconds`."""
    count = math.ceil((end - start) / max_seconds)
    cuts = (round(start + (end - start) * index / count, 3) for index in range(1, count))
    return pairwise([start, *cuts, end])
