"""Results on standard output, for people or as JSON."""

import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import fields, is_dataclass
from itertools import islice
from typing import TYPE_CHECKING, Any

from narravid.console import messages, printable, results

if TYPE_CHECKING:
    from narravid import Hit, Status, Video

_VIDEOS_LISTED = 50
_EXAMPLES_OF_A_CAUSE = 3


def status(result: "Status", *, as_json: bool) -> None:
    if as_json:
        return print_json(result)
    clips, triplets = result.clip_statistics, result.triplet_statistics
    rows = {
        "Videos": f"{result.videos:,} ({listing(result.by_status)})" if result.videos else "0",
        "Not fetched": listing(result.not_downloaded),
        "Hours": f"{result.hours:,.2f}",
        "Languages": listing(result.languages),
        "Splits": listing(result.splits),
        "Duplicates": listing({"videos copy another": result.duplicates}),
        "Excluded": listing(result.excluded),
        "Features": result.encoder or "none",
        "Clips": f"{clips.count:,}",
        "  size": clips.count
        and f"{clips.per_video:.1f} a video, of {clips.mean_seconds:.1f} s and "
        f"{clips.mean_words:.1f} words",
        "  picture": listing({"visible": clips.visible, "not visible": clips.not_visible}),
        "Triplets": f"{triplets.kept:,}",
        "  length": triplets.kept
        and f"questions {triplets.mean_question_words:.1f} words, "
        f"answers {triplets.mean_answer_words:.1f}",
        "  answers": triplets.kept
        and f"{triplets.distinct_answers:,} distinct, {triplets.answers_over_once:,} more than "
        f"once, {triplets.answers_over_ten_times:,} more than ten times",
        "  commonest": ", ".join(f"{a} ({n:,})" for a, n in triplets.commonest_answers.items()),
        "  rejected": listing(triplets.rejected),
        "Questions": result.questions and f"{result.questions:,}",
    }
    table(rows)
    troubles("Failures", _causes(result.failures), "red")
    troubles("Pending", _causes(result.pending))
    return troubles("Warnings", _causes(result.warnings))


def table(rows: Mapping[str, object]) -> None:
    for name, value in rows.items():
        if value:
            results.print(f"{name:<12} {printable(value)}")


def hits(found: Sequence["Hit"], *, as_json: bool) -> None:
    if as_json:
        return print_json(found)
    if not found:
        messages.print("Nothing matches.")
    width = max((len(hit.video_id) for hit in found), default=0)
    for hit in found:
        span = f"{clock(hit.start)}-{clock(hit.end)}"
        line = f"{hit.score:.3f}  {hit.video_id:<{width}}  {span}  {hit.text or '(no speech)'}"
        results.print(printable(line))
    return None


def groups(found: Sequence[Sequence[str]], *, as_json: bool) -> None:
    if as_json:
        print_json(found)
    elif found:
        results.print("\n\n".join("\n".join(map(printable, group)) for group in found))
    else:
        messages.print("No duplicates.")


def count(items: Sequence[Any], verb: str, noun: str, *, as_json: bool) -> None:
    if as_json:
        print_json(items)
    else:
        results.print(f"{verb} {len(items):,} {noun}{'' if len(items) == 1 else 's'}")


def troubles(title: str, causes: Mapping[str, str | None], colour: str = "yellow") -> None:
    """Videos, each with what went wrong. In a long list, a common cause hides no rare one."""
    if causes:
        results.print(f"\n{title}", style=colour)
    by_cause = defaultdict(list)
    for name, cause in causes.items():
        by_cause[cause].append(name)
    most = _VIDEOS_LISTED if len(causes) <= _VIDEOS_LISTED else _EXAMPLES_OF_A_CAUSE
    listed = list(islice(by_cause.items(), _VIDEOS_LISTED))
    for cause, names in listed:
        others = [f"and {len(names) - most:,} more"] if len(names) > most else []
        lines = [*names[:most], *others, f"  {cause}"]
        results.print(printable("\n".join(f"  {line}" for line in lines)))
    if any(len(names) > most for _, names in listed) or len(listed) < len(by_cause):
        results.print(f"  --json lists all {len(causes):,}")


def _causes(videos: Sequence["Video"]) -> dict[str, str | None]:
    return {str(video.path or video.id): video.cause for video in videos}


def listing(counts: Mapping[Any, int]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)


def clock(seconds: float) -> str:
    minutes, tenths = divmod(round(seconds * 10), 600)
    hours = f"{minutes // 60}:" if minutes >= 60 else ""
    return f"{hours}{minutes % 60:02}:{tenths / 10:04.1f}"


def print_json(result: object) -> None:
    print(json.dumps(result, indent=2, default=_fields))


def _fields(value: Any) -> object:
    if is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in fields(value)}
    return str(value)
