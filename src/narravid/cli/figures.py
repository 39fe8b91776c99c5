"""The results of training, evaluation and studies, for people or as JSON."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from narravid.cli.show import print_json
from narravid.console import printable, results
from narravid.training.launch import is_follower

if TYPE_CHECKING:
    from narravid.evaluation.intervals import Bounds
    from narravid.evaluation.retrieval import RetrievalResult
    from narravid.evaluation.steps import StepsResult
    from narravid.studies.running import StudyResult
    from narravid.training.kinds import Trained

_RANKING = {"r1": "R@1", "r5": "R@5", "r10": "R@10", "median_rank": "Median rank"}


def trained(result: "Trained", *, as_json: bool) -> None:
    if is_follower():
        return None
    if as_json:
        return print_json(result)
    held_out = f"held-out {result.metric} {result.initial:.1f}"
    if result.best_step:
        kept = (
            f"step {result.best_step:,} of {result.steps:,}: {held_out} rose to {result.best:.1f}"
        )
    else:
        kept = f"the weights it began with: none of {result.steps:,} steps beat their {held_out}"
    return results.print(printable(f"{result.model} has {kept}"))


def retrieval(result: "RetrievalResult", *, as_json: bool) -> None:
    if as_json:
        return print_json(result)
    directions = {"Text to video": result, "Video to text": result.video_to_text}
    rows = [
        [title, *(figure(getattr(own, name), own.intervals[name]) for name in _RANKING)]
        for title, own in directions.items()
    ]
    if result.gain:
        gains = (figure(g, result.gain_intervals[n], sign="+") for n, g in result.gain.items())
        rows.append(["Text to video, gain on the encoder", *gains])
    for who, theirs in result.published.items():
        rows.append([f"{who} (pool of {theirs['pool']:,})", *(f"{theirs[n]:g}" for n in _RANKING)])
    table(["", *_RANKING.values()], rows)
    counts = f"{result.queries:,} captions, a pool of {result.pool:,} clips"
    return footnote(counts, result.missing)


def steps(result: "StepsResult", *, as_json: bool) -> None:
    if as_json:
        return print_json(result)
    rows = [[n, figure(t.recall, t.interval), f"{t.videos:,}"] for n, t in result.tasks.items()]
    rows.append(["Mean of tasks", figure(result.recall, result.intervals["recall"])])
    rows += ([f"{who} (all tasks)", f"{own['recall']:g}"] for who, own in result.published.items())
    table(["Task", "Recall", "Videos"], rows)
    counts = f"{result.videos:,} videos, {result.too_short:,} of them too short for their steps"
    return footnote(counts, result.missing)


def study(result: "StudyResult", *, as_json: bool) -> None:
    if as_json:
        return print_json(result)
    rows = (
        [
            row.measure,
            row.variant,
            figure(row.mean, (row.low, row.high)),
            "" if row.seed_deviation is None else f"{row.seed_deviation:.1f}",
            figure(row.gain, (row.gain_low, row.gain_high), sign="+"),
        ]
        for row in result.findings
    )
    table(["Measure", "Variant", "Mean", "Seeds' SD", "Gain on the first"], rows)
    return footnote(f"Wrote {result.table} and {result.plot}", result.missing)


def figure(value: float, interval: "Bounds", *, sign: str = "") -> str:
    return f"{value:{sign}.1f} [{interval[0]:.1f}, {interval[1]:.1f}]"


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    lines = [list(map(printable, row)) for row in [header, *rows]]
    widths = [max(len(line[n]) for line in lines if n < len(line)) for n in range(len(header))]
    for line in lines:
        results.print("  ".join(map(str.ljust, line, widths)).rstrip())


def footnote(counts: str, missing: int) -> None:
    lost = f"{missing:,} missing for want of features"
    results.print(printable(f"\n{counts}. Videos: {lost}. Brackets are 95% intervals over videos."))
