"""A study's findings, as rows, a table and a plot."""

import textwrap
from collections.abc import Sequence
from dataclasses import astuple, dataclass, fields, replace
from itertools import groupby
from operator import attrgetter

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from narravid.errors import CorpusError
from narravid.evaluation.intervals import Outcomes
from narravid.studies.grid import Run, Variant


@dataclass(frozen=True)
class Finding:
    """A mean over seeds, with its 95% interval over videos and its deviation between seeds.

    `gain` is over the study's first variant, and its interval is paired.
    """

    measure: str
    variant: str
    series: str
    videos: int
    steps: int
    mean: float
    low: float
    high: float
    seed_deviation: float | None
    gain: float
    gain_low: float
    gain_high: float


def findings(results: Sequence[tuple[Variant, Sequence[Run]]]) -> list[Finding]:
    items = [{m: own.videos for m, own in r.outcomes.items()} for _, runs in results for r in runs]
    if any(own != items[0] for own in items):
        raise CorpusError(
            "the variants cannot be compared, as some were trained on test videos or lack their "
            "features: mark the overlap with `duplicates --against`, and name a new output"
        )
    rows = []
    for measure in results[0][1][0].outcomes:
        first = _over_seeds(results[0][1], measure)
        for variant, runs in results:
            outcomes = _over_seeds(runs, measure)
            means = [run.outcomes[measure].mean() for run in runs]
            deviation = float(np.std(means, ddof=1)) if len(means) > 1 else None
            gain = outcomes - first
            names = measure, variant.label, variant.series, runs[0].videos, runs[0].steps
            figures = outcomes.mean(), *outcomes.interval(), deviation
            rows.append(Finding(*names, *figures, gain.mean(), *gain.interval()))
    return rows


def table(rows: Sequence[Finding]) -> list[Sequence[object]]:
    cells = [[round(c, 3) if isinstance(c, float) else c for c in astuple(row)] for row in rows]
    return [[field.name for field in fields(Finding)], *cells]


def plot(rows: Sequence[Finding]) -> Figure:
    measures = {name: list(own) for name, own in groupby(rows, attrgetter("measure"))}
    figure = Figure(figsize=(4 * len(measures), 4), layout="constrained")
    panels = figure.subplots(1, len(measures), squeeze=False)[0]
    for axes, (name, own) in zip(panels, measures.items(), strict=True):
        axes.set_title(name)
        (_lines if all(row.series for row in own) else _points)(axes, own)
    return figure


def _over_seeds(runs: Sequence[Run], measure: str) -> Outcomes:
    values = np.mean([run.outcomes[measure].values for run in runs], axis=0)
    return replace(runs[0].outcomes[measure], values=values)


def _lines(axes: Axes, rows: Sequence[Finding]) -> None:
    for series in dict.fromkeys(row.series for row in rows):
        own = sorted((row for row in rows if row.series == series), key=attrgetter("videos"))
        _with_bars(axes, [row.videos for row in own], own, label=series, linestyle="-")
    axes.set(xscale="log", xlabel="training videos")
    axes.legend(fontsize="small")


def _points(axes: Axes, rows: Sequence[Finding]) -> None:
    _with_bars(axes, range(len(rows)), rows, label="", linestyle="")
    labels = [textwrap.fill(row.variant, 24) for row in rows]
    axes.set_xticks(range(len(rows)), labels, rotation=30, ha="right", parse_math=False)
    axes.set_xlim(-0.5, len(rows) - 0.5)


def _with_bars(
    axes: Axes, places: Sequence[int], rows: Sequence[Finding], *, label: str, linestyle: str
) -> None:
    means, lows, highs = np.array([(row.mean, row.low, row.high) for row in rows]).T
    reach = np.maximum([means - lows, highs - means], 0)
    axes.errorbar(places, means, reach, marker="o", capsize=3, label=label, linestyle=linestyle)
