"""What a web page needs of a video: thumbnails, and something that a browser can play."""

import io
import math
from fractions import Fraction
from pathlib import Path

from PIL import Image

from narravid.media.cadence import Cadence
from narravid.media.decoding import open_decoder
from narravid.media.encoding import Encoding
from narravid.media.files import audio_stream, open_media
from narravid.media.frames import frames_on_screen
from narravid.media.integrity import is_cut_short
from narravid.media.picture import Orientation, Renderer
from narravid.media.recoding import Recoder
from narravid.media.timeline import origin
from narravid.records import Shape
from narravid.spans import Span

# Each container's media type, and the picture and sound codecs that browsers play in it.
_PLAYABLE = {
    "mov": ("video/mp4", {"h264", "vp9", "av1"}, {"aac", "mp3", "opus"}),
    "matroska": ("video/webm", {"vp8", "vp9", "av1"}, {"opus", "vorbis"}),
}
_MAX_ORIGIN_SECONDS = 0.1

_THUMBNAIL, _JPEG_QUALITY = Encoding(max_short_side=270), 80
_PART, _PART_RATE = Encoding(max_short_side=480, crf=25, random_access=False), Fraction(30)


def browser_type(path: Path) -> str | None:
    """The file's media type, if a browser shows and sounds it as it is, on our timeline."""
    with open_media(path) as container:
        video, audio = open_decoder(container, path).codec_context, audio_stream(container)
        playable = _PLAYABLE.get(container.format.name.partition(",")[0])
        if not (playable and container.duration):  # without a length, a browser cannot seek
            return None
        kind, pictures, sounds = playable
        is_plain = (
            video.codec.canonical_name in pictures
            and video.pix_fmt in ("yuv420p", "yuvj420p")
            and (
                audio is None
                or (bool(audio.codec_context) and audio.codec.canonical_name in sounds)
            )
            and abs(origin(container)) < _MAX_ORIGIN_SECONDS
        )
    return kind if is_plain and not is_cut_short(path) else None


def thumbnail(path: Path, shape: Shape, seconds: float) -> bytes:
    """A JPEG of the frame on screen at a time."""
    seconds = min(seconds, shape.duration)

    def samples_before(time: float) -> int:
        # Later frames count too: until one is decoded, the reading cannot stop.
        return max(0, math.ceil(time - seconds))

    frames = frames_on_screen(path, 1, samples_before, _ignore, 1, seconds)
    frame = next(frame for frame, samples in frames if samples)
    size = _THUMBNAIL.size_for(shape.width, shape.height)
    picture = Renderer(Orientation.of(frame), *size).render(frame)
    Image.fromarray(picture).save(file := io.BytesIO(), "JPEG", quality=_JPEG_QUALITY)
    return file.getvalue()


def write_part(source: Path, shape: Shape, span: Span, target: Path, threads: int) -> None:
    """A span as an MP4 that any browser plays. Nothing before it is decoded."""
    cadence = Cadence(_PART_RATE, 0.0, shape.duration)
    recoder = Recoder(
        source,
        size=_PART.size_for(shape.width, shape.height),
        cadence=cadence,
        x264_options=_PART.x264_options,
        keeps_sound=shape.has_audio,
        report=_ignore,
        threads=threads,
        start=span[0],
    )
    recoder.write({target: cadence.frames_in(*span)}, _ignore)


def _ignore(news: object) -> None:
    """A build has reported the damage already."""
