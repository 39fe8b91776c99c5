"""Finding the nearby rows that show a sentence, since people speak before or after they act."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from narravid.vectors import Rows, Vectors, unit, unit_rows

# A span may move this far, plus half its length.
_REACH_SECONDS = 9
# Sentences this near to a row compete for it.
NEIGHBOURHOOD_SECONDS = 30

# A row counts against a sentence by this many times what another sentence fits it better.
_RIVALRY = 2.0
# The gain in evidence that moves a 4-second span. Longer spans are less noisy, and need less.
_CLEAR_GAIN = 0.05
_LEAST_EVIDENCE = -0.02
_SAME_SCENE = 0.85
_COST_PER_SECOND = 0.0005


class Claim(NamedTuple):
    """A sentence's spoken rows, and its evidence at each row of its neighbourhood."""

    spoken: range
    nearby: range
    evidence: Vectors

    def at(self, rows: range) -> Vectors:
        return self.evidence[rows.start - self.nearby.start : rows.stop - self.nearby.start]


def realign(claims: Sequence[Claim], rows: Rows, rate: float) -> Iterator[range]:
    """The rows that show each sentence: its spoken ones, unless others clearly do better."""
    best_fit = np.full(len(rows), -np.inf, dtype=np.float32)
    for claim in claims:
        around = best_fit[claim.nearby.start : claim.nearby.stop]
        np.maximum(around, claim.evidence, out=around)
    for claim in claims:
        rivalry = _RIVALRY * (best_fit[claim.nearby.start : claim.nearby.stop] - claim.evidence)
        yield _best_rows(claim._replace(evidence=claim.evidence - rivalry), claim, rows, rate)


def _best_rows(contested: Claim, plain: Claim, rows: Rows, rate: float) -> range:
    spoken, length = contested.spoken, len(contested.spoken)
    means = np.convolve(contested.evidence, np.full(length, 1 / length), "valid")
    own = spoken.start - contested.nearby.start
    seconds = np.abs(np.arange(len(means)) - own) / rate
    is_in_reach = seconds <= _REACH_SECONDS + length / rate / 2
    best = int(np.argmax(np.where(is_in_reach, means - _COST_PER_SECOND * seconds, -np.inf)))
    found = range(spoken.start + best - own, spoken.stop + best - own)
    is_clear = (
        means[own] < 0
        and means[best] - means[own] > _CLEAR_GAIN * (4 * rate / length) ** 0.5
        and plain.at(found).mean() > max(_LEAST_EVIDENCE, plain.at(spoken).mean())
        and _scene(rows, found, without=spoken) @ _scene(rows, spoken, without=found) < _SAME_SCENE
    )
    return found if is_clear else spoken


def _scene(rows: Rows, span: range, *, without: range) -> Vectors:
    return unit(unit_rows(rows, span)[[row not in without for row in span]].mean(axis=0))
