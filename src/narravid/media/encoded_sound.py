"""Any sound as new AAC: mono or stereo, at its own rate if AAC has that."""

from pathlib import Path

import av
import numpy as np
from av.audio.stream import AudioStream
from av.container import OutputContainer

from narravid.media.audio import Samples, read_track
from narravid.media.problems import Report
from narravid.media.writing import Packets
from narravid.spans import Span

AAC_OPTIONS = {"aac_coder": "fast"}
AAC_BITS_PER_CHANNEL = 64_000
_USUAL_RATE = 48_000


class EncodedSound:
    """There is silence before and after the track, and where it is damaged."""

    def __init__(self, path: Path, audio: AudioStream, report: Report, start: float) -> None:
        is_known = audio.rate in (av.Codec("aac", "w").audio_rates or ())
        self._rate = audio.rate if is_known else _USUAL_RATE
        self._channels = 1 if audio.channels == 1 else 2
        self._blocks = read_track(path, self._rate, self._mix, report, start)
        self._held = self.played = np.zeros((self._channels, 0), np.float32)
        self._held_from = 0

    def play(self, start: float, end: float) -> None:
        first, stop = round(start * self._rate), round(end * self._rate)
        self.played = np.zeros((self._channels, stop - first), np.float32)
        while True:
            held_until = self._held_from + self._held.shape[1]
            if (low := max(first, self._held_from)) < (high := min(stop, held_until)):
                own = slice(low - self._held_from, high - self._held_from)
                self.played[:, low - first : high - first] = self._held[:, own]
            if held_until >= stop or (block := next(self._blocks, None)) is None:
                return
            self._held, self._held_from = block, held_until

    def feed(self, file: OutputContainer, span: Span) -> "_Feed":
        layout = "mono" if self._channels == 1 else "stereo"
        track = file.add_stream("aac", self._rate, dict(AAC_OPTIONS), layout=layout)
        track.bit_rate = AAC_BITS_PER_CHANNEL * self._channels
        track.codec_context.thread_count = 1
        return _Feed(self, track)

    def _mix(self, block: Samples) -> Samples:
        # A broadcast can change its channels midway.
        if len(block) == self._channels:
            return block
        return np.repeat(block.mean(axis=0, keepdims=True), self._channels, axis=0)


class _Feed:
    def __init__(self, sound: EncodedSound, track: AudioStream) -> None:
        self._sound, self._track = sound, track
        self._samples = 0

    def packets(self, *, is_last: bool) -> Packets:
        block = av.AudioFrame.from_ndarray(self._sound.played, "fltp", self._track.layout.name)
        block.sample_rate, block.pts = self._track.rate, self._samples
        self._samples += block.samples
        return [*self._track.encode(block), *(self._track.encode(None) if is_last else [])]
