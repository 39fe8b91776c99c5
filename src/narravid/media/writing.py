"""Write an MP4 of H.264 and AAC, which appears whole or not at all."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any, Protocol

import av
from av.container import OutputContainer
from av.video.frame import PictureType
from av.video.reformatter import ColorRange

from narravid.files import DRAFT, writing
from narravid.spans import Span

Packets = list["av.Packet[Any]"]


class SoundFeed(Protocol):
    def packets(self, *, is_last: bool) -> Packets:
        """What a file is to get of the sound that was last played."""


class Sound(Protocol):
    """A video's sound, played forward once for all the files that are being written."""

    def play(self, start: float, end: float) -> None: ...

    def feed(self, file: OutputContainer, span: Span) -> SoundFeed:
        """Add a track to a file whose span begins with what was last played."""


@dataclass(frozen=True, slots=True)
class Tracks:
    """What a file holds, apart from the size and colours that its first frame sets."""

    rate: Fraction
    x264_options: Mapping[str, str]
    threads: int
    sound: Sound | None


class Writer:
    def __init__(self, path: Path, tracks: Tracks, span: Span, first: av.VideoFrame) -> None:
        self._path = path
        # Several writers share a folder. A killed one's draft is reused, not left.
        self._draft = path.with_name(f"{DRAFT}-{path.name}")
        self._frames, self._tick = 0, 1 / tracks.rate
        options = {"movflags": "+faststart"}
        self._file = av.open(f"file:{self._draft}", "w", "mp4", container_options=options)
        self._video = self._file.add_stream("libx264", tracks.rate, dict(tracks.x264_options))
        encoder = self._video.codec_context
        encoder.width, encoder.height, encoder.pix_fmt = first.width, first.height, "yuv420p"
        encoder.colorspace, encoder.color_range = first.colorspace, ColorRange.MPEG
        encoder.sample_aspect_ratio, encoder.time_base = Fraction(1), self._tick
        encoder.thread_count, encoder.thread_type = tracks.threads, "FRAME"
        self._feed = tracks.sound.feed(self._file, span) if tracks.sound else None

    def add(self, frame: av.VideoFrame, *, is_last: bool) -> None:
        """Add the next frame and the sound that was last played. The last one finishes the file."""
        frame.pts, frame.duration, frame.time_base = self._frames, 1, self._tick
        frame.pict_type = PictureType.NONE  # Else x264 would copy the source's frame types.
        self._frames += 1
        with writing(self._path):  # A full disk is not the source's fault, so no `InputError`.
            self._file.mux(self._video.encode(frame))
            if self._feed:
                self._file.mux(self._feed.packets(is_last=is_last))
            if is_last:
                self._file.mux(self._video.encode(None))
                self._file.close()
                self._draft.replace(self._path)

    def abandon(self) -> None:
        with suppress(OSError, av.FFmpegError):
            self._file.close()
        with suppress(OSError):
            self._draft.unlink()
