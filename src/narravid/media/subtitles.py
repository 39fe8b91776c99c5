"""Read the subtitle tracks inside a video file."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition
from av.subtitles.subtitle import AssSubtitle

from narravid.errors import Cause, InputError
from narravid.limits import MAX_CUE_CHARACTERS, MAX_CUES, MAX_SIDECAR_BYTES
from narravid.media.files import language_of, open_media
from narravid.media.problems import UNREPORTED
from narravid.media.timeline import read_packets
from narravid.records import Cue

_TEXT_CODECS = ("ass", "mov_text", "srt", "ssa", "subrip", "text", "webvtt")


@dataclass(frozen=True, slots=True)
class SubtitleTrack:
    """A text track. `index` counts all of the file's subtitle streams, pictures included."""

    index: int
    language: str | None
    is_default: bool
    is_forced: bool


def subtitle_tracks(path: Path) -> list[SubtitleTrack]:
    """The tracks that hold text rather than pictures of it."""
    with open_media(path) as container:
        return [
            SubtitleTrack(
                index,
                language_of(stream),
                is_default=Disposition.default in stream.disposition,
                is_forced=Disposition.forced in stream.disposition,
            )
            for index, stream in enumerate(container.streams.subtitles)
            if stream.codec_context is not None and stream.codec_context.name in _TEXT_CODECS
        ]


def read_subtitle_track(path: Path, index: int) -> list[Cue]:
    """A track's cues in file order. Each text is an ASS event, with its style and its tags."""
    cues: list[Cue] = []
    size = 0
    with open_media(path) as container:
        for cue in _decode_cues(container, index):
            cues.append(cue)
            size += len(cue.text.encode())
            _check_limit(len(cues), MAX_CUES, "cues")
            _check_limit(len(cue.text), MAX_CUE_CHARACTERS, "characters in a cue")
            _check_limit(size, MAX_SIDECAR_BYTES, "bytes")
    return cues


def _decode_cues(container: InputContainer, index: int) -> Iterator[Cue]:
    stream = container.streams.subtitles[index]
    for timed in read_packets(container, [stream], UNREPORTED):
        try:
            subtitles = timed.packet.decode()
        except av.FFmpegError as error:
            # Leaving cues out would pass for a whole transcript.
            message = f"the subtitle at {timed.start:.1f} s is damaged or not UTF-8"
            raise InputError(Cause.DAMAGED, message) from error
        for line in subtitles:
            if isinstance(line, AssSubtitle) and timed.end >= 0:
                yield Cue(max(timed.start, 0.0), timed.end, line.ass.decode(errors="replace"))


def _check_limit(count: int, limit: int, unit: str) -> None:
    if count > limit:
        raise InputError(Cause.OVER_LIMIT, f"the subtitle track has more than {limit:,} {unit}")
