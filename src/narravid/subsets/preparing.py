"""Making one video ready for the trainer. This runs in a worker."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from narravid.errors import Cause, Problem
from narravid.files import writing
from narravid.subsets.settings import Target
from narravid.workers import Waiting, thread_count
from narravid.workers.signals import send

# V-JEPA skips larger files, with only a warning.
_MAX_BYTES = 10**9


@dataclass(frozen=True, slots=True)
class Prepared:
    """A video as it is written."""

    width: int
    height: int
    frames: int
    bytes: int
    is_copy: bool

    def shortfall(self, target: Target) -> Problem | None:
        """Why the trainer could not use it."""
        if (side := min(self.width, self.height)) < target.smallest_side:
            return Problem(Cause.TOO_SMALL, f"short side {side}, under {target.smallest_side}")
        if self.frames < target.fewest_frames:
            return Problem(Cause.TOO_SHORT, f"{self.frames} frames, under {target.fewest_frames}")
        if self.bytes > _MAX_BYTES:
            return Problem(Cause.OVER_LIMIT, f"{self.bytes:,} bytes, over {_MAX_BYTES:,}")
        return None


def prepare(source: Path, folder: Path, target: Target) -> tuple[Prepared, Path]:
    """The draft's name is new, since a worker that was given up for lost may be writing too."""
    from narravid import media  # the driver never needs PyAV

    draft = folder / f"{uuid4().hex}.mp4"
    encoding = media.Encoding(
        target.largest_side, target.fps, target.crf, target.sound, random_access=not target.compact
    )
    is_too_large = os.path.isfile(source) and source.stat().st_size > _MAX_BYTES
    if same := None if is_too_large else media.conforms(source, encoding):
        with writing(draft):
            shutil.copyfile(source, draft)
    made = same or media.transcode(
        source,
        draft,
        encoding,
        media.refuse_damage,
        threads=thread_count(),
        advance=lambda _: send(Waiting(None)),  # which starts the deadline afresh
    )
    return Prepared(made.width, made.height, made.frames, draft.stat().st_size, bool(same)), draft
