"""A video's sound as it goes into a new file: mono or stereo, at its own rate if AAC has that."""

from pathlib import Path

import av
import numpy as np

from narravid.media.audio import Samples, read_track
from narravid.media.files import audio_stream, open_media
from narravid.media.problems import Report

_USUAL_RATE = 48_000


class Soundtrack:
    """Reads forward only. There is silence before and after the track."""

    def __init__(self, path: Path, report: Report) -> None:
        with open_media(path) as container:
            audio = audio_stream(container)
            assert audio is not None
            is_known = audio.rate in (av.Codec("aac", "w").audio_rates or ())
            self.rate = audio.rate if is_known else _USUAL_RATE
            self.channels = 1 if audio.channels == 1 else 2
        self._blocks = read_track(path, self.rate, self._mix, report)
        self._held = np.zeros((self.channels, 0), np.float32)
        self._held_from = 0

    def between(self, start: float, end: float) -> Samples:
        """(channels, samples)."""
        first, stop = round(start * self.rate), round(end * self.rate)
        samples = np.zeros((self.channels, stop - first), np.float32)
        while True:
            held_until = self._held_from + self._held.shape[1]
            if (low := max(first, self._held_from)) < (high := min(stop, held_until)):
                own = slice(low - self._held_from, high - self._held_from)
                samples[:, low - first : high - first] = self._held[:, own]
            if held_until >= stop or (block := next(self._blocks, None)) is None:
                return samples
            self._held, self._held_from = block, held_until

    def _mix(self, block: Samples) -> Samples:
        # A broadcast can change its channels midway.
        if len(block) == self.channels:
            return block
        return np.repeat(block.mean(axis=0, keepdims=True), self.channels, axis=0)
