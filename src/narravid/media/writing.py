"""Write an MP4 of H.264 and AAC, which appears whole or not at all."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.audio.stream import AudioStream
from av.video.frame import PictureType
from av.video.reformatter import ColorRange

from narravid.errors import NarravidError
from narravid.files import DRAFT
from narravid.media.audio import Samples
from narravid.media.soundtrack import Soundtrack

AAC_OPTIONS = {"aac_coder": "fast"}
AAC_BITS_PER_CHANNEL = 64_000
_FRAMES_PER_SOUND_BLOCK = 16


@dataclass(frozen=True, slots=True)
class Tracks:
    """What a file holds, apart from the size and colours that its first frame sets."""

    rate: Fraction
    x264_options: Mapping[str, str]
    threads: int
    sound: Soundtrack | None


class Writer:
    def __init__(self, path: Path, tracks: Tracks, first: av.VideoFrame) -> None:
        self._path = path
        # Several writers share a folder. A killed one's draft is reused, not left.
        self._draft = path.with_name(f"{DRAFT}-{path.name}")
        self._frames = self._samples = 0
        self._unwritten_sound: list[Samples] = []
        self._tick = 1 / tracks.rate
        options = {"movflags": "+faststart"}
        self._file = av.open(f"file:{self._draft}", "w", "mp4", container_options=options)
        self._video = self._file.add_stream("libx264", tracks.rate, dict(tracks.x264_options))
        encoder = self._video.codec_context
        encoder.width, encoder.height, encoder.pix_fmt = first.width, first.height, "yuv420p"
        encoder.colorspace, encoder.color_range = first.colorspace, ColorRange.MPEG
        encoder.sample_aspect_ratio, encoder.time_base = Fraction(1), self._tick
        encoder.thread_count, encoder.thread_type = tracks.threads, "FRAME"
        self._audio = self._add_sound(tracks.sound) if tracks.sound else None

    def _add_sound(self, sound: Soundtrack) -> AudioStream:
        layout = "mono" if sound.channels == 1 else "stereo"
        audio = self._file.add_stream("aac", sound.rate, dict(AAC_OPTIONS), layout=layout)
        audio.bit_rate = AAC_BITS_PER_CHANNEL * sound.channels
        audio.codec_context.thread_count = 1
        return audio

    def add(self, frame: av.VideoFrame, samples: Samples | None) -> None:
        """Add the next frame, and the sound that goes with it."""
        frame.pts, frame.duration, frame.time_base = self._frames, 1, self._tick
        frame.pict_type = PictureType.NONE  # Else x264 would copy the source's frame types.
        self._frames += 1
        with self._write_errors():
            if self._audio is not None and samples is not None:
                if len(self._unwritten_sound) == _FRAMES_PER_SOUND_BLOCK:
                    self._write_sound(self._audio)
                self._unwritten_sound.append(samples)
            self._file.mux(self._video.encode(frame))

    def _write_sound(self, audio: AudioStream) -> None:
        samples, self._unwritten_sound = np.hstack(self._unwritten_sound), []
        block = av.AudioFrame.from_ndarray(samples, "fltp", audio.layout.name)
        block.sample_rate, block.pts = audio.rate, self._samples
        self._samples += block.samples
        self._file.mux(audio.encode(block))

    def finish(self) -> None:
        with self._write_errors():
            self._file.mux(self._video.encode(None))
            if self._audio is not None:
                self._write_sound(self._audio)
                self._file.mux(self._audio.encode(None))
            self._file.close()
            self._draft.replace(self._path)

    def abandon(self) -> None:
        with suppress(OSError, av.FFmpegError):
            self._file.close()
        with suppress(OSError):
            self._draft.unlink()

    @contextmanager
    def _write_errors(self) -> Iterator[None]:
        """A full disk is not the source's fault, so it is no `InputError`."""
        try:
            yield
        except OSError as error:
            raise NarravidError(f"cannot write {self._path}: {error.strerror or error}") from error
