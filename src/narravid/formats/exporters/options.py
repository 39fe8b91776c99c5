"""The settings of an export. The command line imports this, so it imports nothing heavy."""

from dataclasses import dataclass
from typing import Literal

from narravid.settings import setting

NO_FEATURES = "none"


@dataclass(frozen=True)
class Selection:
    """What is written."""

    with_excluded: bool = setting(False, "Keep the excluded videos too.")
    without_duplicates: bool = setting(False, "Leave out videos that copy another.")
    min_visibility: float = setting(
        0.0, "Above 0, leave out clips that score less or have no score.", ge=0, le=1
    )
    features: str = setting("", "An encoder whose features to write, or none. Unset, the latest.")
    features_3d: str = setting("", "Whose features to write as howto100m's second stream.")


@dataclass(frozen=True)
class Cutting:
    """How `webdataset` and `videofolder` cut their clips."""

    spans: Literal["spoken", "shown"] = setting(
        "spoken", "Cut where a clip's text is spoken, or where the picture fits it best."
    )
    max_short_side: int = setting(0, "Shrink larger pictures. 0 keeps their size.", ge=0, le=8192)
    fps: float = setting(0.0, "Frames a second. 0 keeps each video's own.", ge=0, le=240)
    crf: float = setting(23.0, "x264's quality: lower is better and larger.", ge=1, le=51)
    clips_per_shard: int = setting(1000, "A shard ends with the video that reaches this.", ge=1)
    workers: int = setting(0, "Worker processes. 0 is one for each core.", ge=0, le=1024)
    deadline_seconds: float = setting(
        60.0,
        "A video may take this long, and as long again per 6 s read or written.",
        gt=0,
        le=1e4,
    )
