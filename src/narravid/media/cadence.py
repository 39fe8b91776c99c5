"""The steady run of frames that a video is written as, whatever its own timing."""

import math
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import numpy as np

from narravid.media.decoding import open_decoder
from narravid.media.files import open_media
from narravid.media.problems import UNREPORTED
from narravid.media.timeline import read_packets

_ROUNDING_ERROR = 1e-6
# Subtitles and many containers round their times to the millisecond.
_TIME_ERROR_SECONDS = 0.0005
_RATE_ERROR = 0.05
_USUAL_RATE, _HIGHEST_RATE = 30, 240


@dataclass(frozen=True, slots=True)
class Cadence:
    """Frame `n` is at `phase + n / rate` seconds. The video's last picture ends at `end`."""

    rate: Fraction
    phase: float
    end: float

    def time_of(self, number: int) -> float:
        return self.phase + number / float(self.rate)

    def nearest(self, seconds: float) -> int:
        """The first frame to show a picture that appears at `seconds`."""
        position = (seconds - self.phase) * float(self.rate)
        return max(0, math.floor(position + 0.5 + _ROUNDING_ERROR))

    def frames_in(self, start: float, end: float) -> range:
        """The frames whose times lie in the span or, if none does, the one on screen during it."""
        first, stop = (
            max(0, math.ceil((seconds - _TIME_ERROR_SECONDS - self.phase) * self.rate))
            for seconds in (start, end)
        )
        return range(first, stop) if first < stop else range(max(0, first - 1), max(1, first))


def find_cadence(path: Path, rate: Fraction | None) -> Cadence:
    """Without a rate, the cadence is the video's own, so each of its frames is shown once."""
    starts, end = [], 0.0
    with open_media(path) as container:
        video = open_decoder(container, path)
        stated = [rate for rate in (video.guessed_rate, video.average_rate) if rate]
        for timed in read_packets(container, [video], UNREPORTED):
            if not timed.packet.is_discard:
                end = max(end, timed.end)
                starts += [timed.start] if timed.packet.size else []
    if rate is not None:
        return Cadence(rate, 0.0, end)
    rate, first = _own_rate(starts, stated), min(starts, default=0.0)
    return Cadence(rate, first - round(first * rate) / float(rate), end)


def _own_rate(starts: list[float], stated: list[Fraction]) -> Fraction:
    """Of a variable rate, a header gives the mean or a common multiple. This is its quick pace."""
    gaps = np.diff(np.unique(starts))
    measured = 1 / float(np.quantile(gaps, 0.25, method="lower")) if len(gaps) else _USUAL_RATE
    fitting = (rate for rate in stated if abs(rate / measured - 1) < _RATE_ERROR)
    return min(next(fitting, Fraction(max(1, round(measured)))), Fraction(_HIGHEST_RATE))
