"""The moments that a video is sampled at: row `i` shows it at `(i + 0.5) / rate` seconds."""

import math

AUDIO_PADDING_SECONDS = 0.1
_ROUNDING_ERROR = 1e-6


def row_count(duration: float, rate: float) -> int:
    """How many rows a video has. A begun row counts, unless only encoder padding begins it."""
    padding = min(AUDIO_PADDING_SECONDS * rate, 0.5)
    return max(1, math.ceil(duration * rate - padding - _ROUNDING_ERROR))


def rows_before(seconds: float, rate: float) -> int:
    """How many rows are sampled too early to show a frame that appears at `seconds`."""
    return max(0, math.ceil(seconds * rate - 0.5 - _ROUNDING_ERROR))
