"""What a web page needs of a video: whether it can play the file as it is, and thumbnails."""

import io
from pathlib import Path

import av
from av.container import InputContainer
from PIL import Image

from narravid.media.decoding import decode_frames, open_decoder
from narravid.media.files import audio_stream, open_media
from narravid.media.integrity import is_cut_short, why_unusable
from narravid.media.picture import Orientation, Renderer
from narravid.media.problems import UNREPORTED
from narravid.media.skipping import skip_unsampled
from narravid.media.timeline import origin, read_packets

# The picture and sound codecs of each type that every current browser plays.
_PLAYABLE = {
    "video/mp4": ({"h264", "vp9", "av1"}, {"aac", "mp3", "opus"}),
    "video/webm": ({"vp8", "vp9", "av1"}, {"opus", "vorbis"}),
}
_MAX_ORIGIN_SECONDS = 0.1
_JPEG_QUALITY = 80


def browser_type(path: Path) -> str | None:
    """The file's media type, if a browser shows and sounds it as it is, on our timeline."""
    with open_media(path) as container:
        video, audio = open_decoder(container, path).codec_context, audio_stream(container)
        if (kind := _indexed_type(container)) is None:
            return None
        pictures, sounds = _PLAYABLE[kind]
        is_plain = (
            video.codec.canonical_name in pictures
            and video.pix_fmt in ("yuv420p", "yuvj420p")
            and (audio is None or (audio.codec_context and audio.codec.canonical_name) in sounds)
            and abs(origin(container)) < _MAX_ORIGIN_SECONDS
        )
    return kind if is_plain and not is_cut_short(path) else None


def thumbnail(path: Path, seconds: float, size: tuple[int, int]) -> bytes:
    """A JPEG of the frame on screen at a time."""
    with open_media(path) as container:
        video = open_decoder(container, path)
        if _indexed_type(container):
            container.seek(round((origin(container) + seconds) * av.time_base))
        packets = read_packets(container, [video], UNREPORTED)
        needed = skip_unsampled(video, packets, lambda time: int(time > seconds))
        shown = None
        for time, frame in decode_frames(video, needed, UNREPORTED):
            if shown and time > seconds:
                break
            shown = frame
        if shown is None:
            raise why_unusable(path)
        picture = Renderer(Orientation.of(shown), *size).render(shown)
    Image.fromarray(picture).save(file := io.BytesIO(), "JPEG", quality=_JPEG_QUALITY)
    return file.getvalue()


def _indexed_type(container: InputContainer) -> str | None:
    """In other containers, and without a stated length, a seek is a guess."""
    name = container.format.name
    kind = "video/mp4" if name.startswith("mov") else "video/webm" if "webm" in name else None
    return kind if container.duration else None
