"""Open a video file, and nothing but that file, and choose its streams."""

import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
from av.audio.stream import AudioStream
from av.container import InputContainer
from av.stream import Disposition, Stream
from av.video.stream import VideoStream

from narravid.errors import Cause, InputError
from narravid.limits import MAX_FRAME_PIXELS
from narravid.media.integrity import why_unusable

# Self-contained formats only. FFmpeg would also follow playlists and scripts to other files and
# addresses, and would play text and still images. Sound formats are here to be refused by name.
_FORMATS = (
    "mov,matroska,avi,mpegts,mpeg,flv,asf,ogg,gif,mxf,dv,rm,wtv,nut,ivf,yuv4mpegpipe,"
    "h264,hevc,m4v,mpegvideo,obu,mp3,aac,ac3,eac3,wav,flac,aiff,caf,amr"
)
_PICTURES = Disposition.attached_pic | Disposition.timed_thumbnails


@contextmanager
def open_media(path: Path, *, use_decoders: bool = True) -> Iterator[InputContainer]:
    """Open a file for reading; whatever goes wrong while it is open becomes an `InputError`.

    FFmpeg decodes a little to learn about the streams. Without `use_decoders`, they say only
    what the headers do.
    """
    options = {"format_whitelist": _FORMATS, "protocol_whitelist": "file"}
    if not use_decoders:
        options["codec_whitelist"] = "none"
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise InputError(Cause.UNREADABLE, "it is not a regular file")
        if not status.st_size:
            raise InputError(Cause.EMPTY_FILE, "the file is empty")
        try:
            # Without the prefix, a name such as "concat:a.mp4" would choose a protocol.
            with av.open(
                f"file:{path}", container_options=options, metadata_errors="replace"
            ) as container:
                yield container
        except av.FFmpegError as error:
            # Demuxers raise I/O errors for bad data too. True ones recur as the file is examined.
            raise why_unusable(path) from error
    except OSError as error:
        raise InputError(Cause.UNREADABLE, error.strerror or str(error)) from error


def video_stream(container: InputContainer) -> VideoStream | None:
    """The main moving picture, never cover art."""
    videos = [video for video in container.streams.video if not video.disposition & _PICTURES]
    best = container.streams.best("video")
    return next((video for video in videos if video is best), videos[0] if videos else None)


def audio_stream(container: InputContainer) -> AudioStream | None:
    """The sound track that a player would choose."""
    best = container.streams.best("audio")
    return best if isinstance(best, AudioStream) else None


def language_of(stream: Stream) -> str | None:
    return None if stream.language in ("", "und") else stream.language


def check_frame_size(width: int, height: int) -> None:
    if width * height > MAX_FRAME_PIXELS:
        message = f"frames of {width} x {height} are over the limit of {MAX_FRAME_PIXELS:,} pixels"
        raise InputError(Cause.OVER_LIMIT, message)
