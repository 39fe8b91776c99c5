"""Read a video's sound in step with the picture."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import av
import numpy as np
from av.audio.stream import AudioStream
from numpy.typing import NDArray

from narravid.media.files import audio_stream, open_media
from narravid.media.problems import Damage, Report, damage_in
from narravid.media.timeline import TimedPacket, read_from

SAMPLE_RATE = 16_000

Samples = NDArray[np.float32]

# Timestamps are rounded and jitter; following every wobble would put clicks in the sound.
_MAX_DRIFT_SECONDS = 0.05


def read_audio(path: Path, report: Report) -> Iterator[Samples]:
    """The sound as speech models want it: mono blocks at `SAMPLE_RATE`."""
    return read_track(path, SAMPLE_RATE, _mix_down, report)


def read_track(
    path: Path, rate: int, mix: Callable[[Samples], Samples], report: Report, start: float = 0
) -> Iterator[Samples]:
    """Blocks of the default track, as `mix` makes them from (1 or 2 channels, samples).

    Sample `n` of the joined blocks sounds at `n / rate` seconds: a late start, gaps and damaged
    packets are filled with silence, as may be all before `start`. Without a track there are none.
    """
    with open_media(path) as container:
        damage = damage_in(path, report, "sound")
        audio = audio_stream(container)
        if audio is None or audio.codec_context is None:
            return
        frames = _decode(audio, read_from(container, audio, damage, start), damage)
        written = 0
        for position, channels in _resample(frames, rate):
            block = mix(np.nan_to_num(channels).clip(-1, 1))
            while written < position:
                length = min(position - written, rate)
                written += length
                yield np.zeros((*block.shape[:-1], length), np.float32)
            if (unheard := block[..., written - position :]).size:
                written += unheard.shape[-1]
                yield unheard


def _decode(
    audio: AudioStream, packets: Iterable[TimedPacket], damage: Damage
) -> Iterator[av.AudioFrame]:
    decoder = audio.codec_context
    for index, timed in enumerate(timed for timed in packets if timed.packet.size):
        try:
            yield from decoder.decode(timed.packet)
        except av.FFmpegError:
            if index:  # A recording may start inside a packet, which is no fault.
                damage.at(timed.start)
    if decoder.is_open:
        yield from decoder.decode(None)


def _resample(frames: Iterable[av.AudioFrame], rate: int) -> Iterator[tuple[int, Samples]]:
    """Blocks of a second, each with the number of its first sample."""
    stretch = None
    for frame in frames:
        if stretch is None:
            stretch = _Stretch(frame, frame.time or 0.0, rate)
        elif not stretch.continues_with(frame):
            yield from stretch.convert(None)
            stretch = _Stretch(frame, stretch.end if frame.time is None else frame.time, rate)
        yield from stretch.convert(frame)
    if stretch is not None:
        yield from stretch.convert(None)


class _Stretch:
    """Resamples frames that have one format and follow each other without a gap."""

    def __init__(self, first: av.AudioFrame, start: float, rate: int) -> None:
        self.end = start
        self._position = round(start * rate)
        self._format = _format_of(first)
        layout = "mono" if first.layout.nb_channels == 1 else "stereo"
        self._resampler = av.AudioResampler("fltp", layout, rate, frame_size=rate, threads=1)

    def continues_with(self, frame: av.AudioFrame) -> bool:
        is_on_time = frame.time is None or abs(frame.time - self.end) <= _MAX_DRIFT_SECONDS
        return is_on_time and _format_of(frame) == self._format

    def convert(self, frame: av.AudioFrame | None) -> Iterator[tuple[int, Samples]]:
        """The blocks that this frame completes; None gives the remainder."""
        if frame is not None:
            self.end += frame.samples / frame.sample_rate
        for block in self._resampler.resample(frame):
            yield self._position, block.to_ndarray().astype(np.float32, copy=False)
            self._position += block.samples


def _format_of(frame: av.AudioFrame) -> tuple[str, str, int]:
    return frame.format.name, frame.layout.name, frame.sample_rate


def _mix_down(channels: Samples) -> Samples:
    mid: Samples = (channels[0] + channels[-1]) / 2
    side: Samples = (channels[0] - channels[-1]) / 2
    # A miswired microphone puts the channels in opposite phase, and their sum is silence.
    return side if np.square(side).sum() > 4 * np.square(mid).sum() else mid
