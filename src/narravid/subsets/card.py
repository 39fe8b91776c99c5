"""The data set card: what a subset holds, what was lost on the way, and how it will train."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from statistics import mean, median
from typing import Any, Literal

from narravid.errors import Cause, Problem
from narravid.subsets.crops import upsampled_share
from narravid.subsets.drawing import Candidate
from narravid.subsets.filling import is_pending
from narravid.subsets.folder import Outcome
from narravid.subsets.preparing import Prepared
from narravid.subsets.settings import Goal, Target

LossKind = Literal["dead", "restricted", "filtered", "failed", "pending"]

RIGHTS = (
    "The rights to these videos stay with their uploaders. This folder grants none: "
    "check the terms of the videos' source before you use or share it."
)
_KINDS: dict[Cause, LossKind] = {
    Cause.DEAD: "dead",
    Cause.RESTRICTED: "restricted",
    Cause.TOO_SMALL: "filtered",
    Cause.TOO_SHORT: "filtered",
    Cause.OVER_LIMIT: "filtered",
}


@dataclass(frozen=True)
class Loss:
    id: str
    kind: LossKind
    cause: Cause
    message: str


@dataclass(frozen=True)
class Spread:
    least: float
    median: float
    mean: float
    most: float


@dataclass(frozen=True)
class Card:
    # Whether the goal is met, and no video that was drawn before the last is pending.
    is_complete: bool
    named: int
    drawn: int
    videos: int
    copied: int
    hours: float
    bytes: int
    seconds: Spread | None
    short_side: Spread | None
    frame_sizes: dict[str, int]
    lost: dict[Cause, int]
    # Dead ÷ (dead + retrieved), among the videos that had to be downloaded.
    link_rot: float | None
    clip_seconds: float
    clip_fps: float
    # V-JEPA spreads a clip's frames over its whole span, so they lie a little further apart.
    true_clip_fps: float
    upsampled_share: float | None
    settings: dict[str, Any]
    rights: str
    losses: list[Loss]


def describe(
    drawn: Mapping[Candidate, Outcome], named: int, goal: Goal, target: Target, *, is_met: bool
) -> Card:
    kept = [outcome for outcome in drawn.values() if isinstance(outcome, Prepared)]
    losses = {
        candidate: Loss(candidate.id, _kind(outcome), outcome.cause, outcome.message)
        for candidate, outcome in drawn.items()
        if isinstance(outcome, Problem)
    }
    remote = Counter(losses[c].kind if c in losses else "kept" for c in drawn if not c.file)
    answered = remote.total() - remote["pending"] - remote["restricted"]
    sizes = Counter((video.width, video.height) for video in kept)
    upsampled = sum(count * upsampled_share(*size, target.crop) for size, count in sizes.items())
    span = target.clip_frames * target.stride
    limits = {
        "min_frames": target.fewest_frames,
        "min_short_side": target.smallest_side,
        "max_short_side": target.largest_side,
    }
    return Card(
        is_complete=is_met and all(loss.kind != "pending" for loss in losses.values()),
        named=named,
        drawn=len(drawn),
        videos=len(kept),
        copied=sum(video.is_copy for video in kept),
        hours=sum(video.frames for video in kept) / target.fps / 3600,
        bytes=sum(video.bytes for video in kept),
        seconds=_spread([video.frames / target.fps for video in kept]),
        short_side=_spread([min(video.width, video.height) for video in kept]),
        frame_sizes={f"{width}x{height}": n for (width, height), n in sizes.most_common()},
        lost=dict(Counter(loss.cause for loss in losses.values()).most_common()),
        link_rot=remote["dead"] / answered if answered else None,
        clip_seconds=span / target.fps,
        clip_fps=target.fps / target.stride,
        true_clip_fps=target.fps * (target.clip_frames - 1) / span,
        upsampled_share=upsampled / len(kept) if kept else None,
        settings=asdict(goal) | asdict(target) | limits,
        rights=RIGHTS,
        losses=list(losses.values()),
    )


def _kind(problem: Problem) -> LossKind:
    return "pending" if is_pending(problem) else _KINDS.get(problem.cause, "failed")


def _spread(values: list[float]) -> Spread | None:
    return Spread(min(values), median(values), mean(values), max(values)) if values else None
