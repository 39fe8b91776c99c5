"""The settings of `subset`. The defaults are HowTo1k's."""

import math
from dataclasses import dataclass
from typing import Any

from narravid.settings import RAY_HELP, setting

# In a 16:9 frame whose short side is this many crops, none of V-JEPA's crops is upsampled.
_CROPS_PER_SHORT_SIDE = math.sqrt(1.35 / 0.3 * 9 / 16)


@dataclass(frozen=True)
class Goal:
    """How much is drawn: exactly one of the first three."""

    hours: float | None = setting(None, "Draw until the videos last this long.", gt=0, le=1e9)
    count: int | None = setting(None, "Draw until there are this many videos.", ge=1, le=10**9)
    fraction: float | None = setting(None, "Draw this share of the videos named.", gt=0, le=1)
    seed: int = setting(0, "Another seed draws other videos.")


@dataclass(frozen=True)
class Target:
    """The trainer's clips, and the files that serve them. Limits left unset are derived."""

    clip_frames: int = setting(16, "Frames in one of the trainer's clips.", ge=1, le=4096)
    stride: int = setting(6, "The step between a clip's frames.", ge=1, le=4096)
    crop: int = setting(224, "The side of the trainer's crop.", ge=2, le=4096)
    min_frames: int | None = setting(None, "Drop shorter videos. Unset, one clip's span.", ge=1)
    min_short_side: int | None = setting(None, "Drop smaller videos. Unset, the crop.", ge=1)
    max_short_side: int | None = setting(
        None, "Scale larger videos down. Unset, 1.6 crops: 360 for 224.", ge=2, le=8192
    )
    fps: float = setting(30.0, "The constant frame rate.", ge=1, le=240)
    crf: float = setting(23.0, "x264's quality; lower is better and larger.", ge=1, le=51)
    sound: bool = setting(False, "Keep the sound.")
    compact: bool = setting(False, "Smaller files, from which random clips are slower to read.")

    @property
    def fewest_frames(self) -> int:
        return self.min_frames or self.clip_frames * self.stride

    @property
    def smallest_side(self) -> int:
        return self.min_short_side or min(self.crop, self.largest_side)

    @property
    def largest_side(self) -> int:
        return self.max_short_side or 8 * math.ceil(self.crop * _CROPS_PER_SHORT_SIDE / 8)


@dataclass(frozen=True)
class SubsetOptions:
    """How one run goes."""

    workers: int = setting(0, "Videos transcoded at once. 0 is one for each core.", ge=0, le=1024)
    ray: str = setting("", RAY_HELP)
    retry_failed: bool = setting(False, "Try again the videos that were dead or unusable.")
    deadline_seconds: float = setting(
        300.0, "A transcoding may go this long without progress.", gt=0, le=1e5
    )


PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "paper": {},
    "vjepa": {"stride": 4},
    # V-JEPA 2 asks for 4 frames a second, which it takes as every seventh of 30.
    "vjepa2": {"stride": 7, "crop": 256},
    "vjepa2-cooldown": {"clip_frames": 64, "stride": 7, "crop": 384},
}
