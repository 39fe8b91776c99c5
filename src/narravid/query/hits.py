"""What `search` and `locate` return."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, slots=True)
class Hit:
    """A moment that matches. `text` is the located step, or else what is said there, if any."""

    video_id: str
    path: Path | None
    start: float
    end: float
    score: float
    text: str
