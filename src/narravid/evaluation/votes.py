"""From raters' votes to figures: majorities, agreement, shares, and a threshold for a precision."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from narravid.evaluation.intervals import Bounds, Outcomes

_Z = 1.959964
_STEPS = 100
# The precision of fewer items says too little to set a threshold by.
_FEWEST_KEPT = 10


@dataclass(frozen=True)
class Share:
    """In percent, with its 95% interval."""

    count: int
    percent: float
    interval: Bounds


@dataclass(frozen=True)
class Agreement:
    """Over the items with two votes or more. `alpha` is None if all their votes are the same."""

    items: int
    percent: float
    alpha: float | None


@dataclass(frozen=True)
class Cut:
    """What a threshold keeps of the sample."""

    threshold: float
    kept: int
    precision: float


def majority(votes: Sequence[str]) -> str | None:
    """The commonest vote, or None for a tie."""
    ranked = Counter(votes).most_common(2)
    is_clear = len(ranked) == 1 or (len(ranked) == 2 and ranked[0][1] > ranked[1][1])
    return ranked[0][0] if is_clear else None


def agreement(votes: Sequence[Sequence[str]]) -> Agreement | None:
    """How often two votes on an item are equal, and Krippendorff's alpha, which allows for chance.

    Unlike Fleiss's kappa, it does not need every rater to have judged every item.
    """
    if not (items := [Counter(own) for own in votes if len(own) > 1]):
        return None
    pooled = sum(items, Counter[str]())
    observed = sum(item.total() * _equal_pairs(item) for item in items) / pooled.total()
    by_chance = _equal_pairs(pooled)
    alpha = (observed - by_chance) / (1 - by_chance) if by_chance < 1 else None
    return Agreement(len(items), 100 * observed, alpha)


def share(videos: Sequence[str], holds: Sequence[bool]) -> Share:
    """The interval spans Wilson's and a bootstrap's over videos.

    The first takes the items of one video for independent. The second has no width when the
    sample is from one video, or is all of one verdict.
    """
    outcomes = Outcomes(videos, 100.0 * np.array(holds))
    lows, highs = zip(outcomes.interval(), _wilson(sum(holds), len(holds)), strict=True)
    return Share(sum(holds), outcomes.mean(), (min(lows), max(highs)))


def cuts(scores: Sequence[float], are_good: Sequence[bool]) -> list[Cut]:
    """Rising thresholds, in hundredths, of which each keeps fewer items than the one before."""
    values, good = np.array(scores), np.array(are_good)
    by_count = {}
    for threshold in np.arange(_STEPS + 1) / _STEPS:
        if (count := int((kept := values >= threshold).sum())) >= _FEWEST_KEPT:
            # Of thresholds that keep the same items, the highest vouches for nothing unseen.
            by_count[count] = Cut(float(threshold), count, 100 * int(good[kept].sum()) / count)
    return list(by_count.values())


def lowest_cut(rising: Sequence[Cut], precision: float) -> Cut | None:
    """The one that keeps most while it reaches a precision, in percent."""
    return next((cut for cut in rising if cut.precision >= precision), None)


def _equal_pairs(votes: Counter[str]) -> float:
    return sum(math.comb(count, 2) for count in votes.values()) / math.comb(votes.total(), 2)


def _wilson(hits: int, count: int) -> Bounds:
    middle = (hits + _Z**2 / 2) / (count + _Z**2)
    half = _Z / (count + _Z**2) * math.sqrt(hits * (count - hits) / count + _Z**2 / 4)
    return 100 * max(0.0, middle - half), 100 * min(1.0, middle + half)
