"""95% bootstrap intervals. Videos are resampled, since the items of one video go together."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.float64]
Bounds = tuple[float, float]

_RESAMPLES = 1000


@dataclass(frozen=True)
class Outcomes:
    """A value for each item, such as 100 for a hit and 0 for a miss, and the item's video."""

    videos: Sequence[str]
    values: Numbers

    def mean(self) -> float:
        return float(self.values.mean())

    def interval(self) -> Bounds:
        return bootstrap(self.videos, lambda counts: counts @ self.values / counts.sum())

    def __sub__(self, other: Self) -> Self:
        """The difference on each item, whose interval is the paired one."""
        if list(self.videos) != list(other.videos):
            raise ValueError("only outcomes on the same items can be paired")
        return replace(self, values=self.values - other.values)


def bootstrap(videos: Sequence[str], statistic: Callable[[Numbers], float]) -> Bounds:
    """`statistic` is given how many times each item was drawn."""
    names, video_of_item = np.unique(videos, return_inverse=True)
    if len(names) == 1:  # every draw would be the same, and the interval a point
        names = video_of_item = np.arange(len(videos))
    random = np.random.default_rng(0)
    draws = (random.integers(len(names), size=len(names)) for _ in range(_RESAMPLES))
    counts = (np.bincount(drawn, minlength=len(names)).astype(np.float64) for drawn in draws)
    low, high = np.percentile([statistic(own[video_of_item]) for own in counts], [2.5, 97.5])
    return float(low), float(high)


def median_interval(outcomes: Outcomes) -> Bounds:
    order = np.argsort(outcomes.values)
    values = outcomes.values[order]

    def median(counts: Numbers) -> float:
        reached = counts[order].cumsum()
        middles = [np.searchsorted(reached, reached[-1] / 2, side) for side in ("left", "right")]
        return float(values[middles].mean())

    return bootstrap(outcomes.videos, median)
