"""Measure a video from its packets, as headers are often wrong."""

from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Stream
from av.video.stream import VideoStream

from narravid.errors import Cause, InputError, Problem
from narravid.limits import MAX_VIDEO_SECONDS
from narravid.media.decoding import decode_frames, open_decoder
from narravid.media.files import (
    audio_stream,
    check_frame_size,
    language_of,
    open_media,
    video_stream,
)
from narravid.media.holes import watch_for_holes
from narravid.media.integrity import is_cut_short, why_unusable
from narravid.media.picture import Orientation
from narravid.media.problems import UNREPORTED, Damage, Report, damage_in
from narravid.media.timeline import origin, read_packets
from narravid.records import Shape

_PHOTO_BRANDS = ("avif", "heic", "heix", "mif1")


def probe(path: Path, report: Report) -> Shape:
    """The video's displayed size, true length and sound track, or an `InputError`."""
    stated = _check_headers(path)
    width, height = _displayed_size(path)
    with open_media(path) as container:
        video, audio = video_stream(container), audio_stream(container)
        if audio is not None and audio.codec_context is None:
            report(Problem(Cause.UNSUPPORTED_CODEC, "there is no decoder for the sound track"))
            audio = None
        damage = damage_in(path, report, "file")
        duration = _measure(container, [video, audio], stated, damage)
        if is_cut_short(path):
            report(Problem(Cause.TRUNCATED, f"the file is cut off after {duration:.1f} s"))
        language = None if audio is None else language_of(audio)
        return Shape(duration, width, height, audio is not None, language)


def _check_headers(path: Path) -> float:
    """Refuse what headers suffice to refuse, before anything is decoded; give the stated length."""
    with open_media(path, use_decoders=False) as container:
        if container.metadata.get("major_brand") in _PHOTO_BRANDS:
            raise InputError(Cause.NOT_MEDIA, "the file is a still image")
        video = video_stream(container)
        if video is None or video.codec_context is None:
            return 0.0
        check_frame_size(video.codec_context.width, video.codec_context.height)
        duration = stated_duration(container, video)
        _check_duration(duration)
        return duration


def _displayed_size(path: Path) -> tuple[int, int]:
    with open_media(path) as container:
        video = open_decoder(container, path)
        frames = decode_frames(video, read_packets(container, [video], UNREPORTED), UNREPORTED)
        _, frame = next(frames, (0.0, None))
        if frame is None:
            raise why_unusable(path)
        if container.format.name == "gif" and next(frames, None) is None:
            raise InputError(Cause.NOT_MEDIA, "the file is a still image")
        width = max(1, round(frame.width * (video.sample_aspect_ratio or 1)))
        return Orientation.of(frame).turn_size(width, frame.height)


def _measure(
    container: InputContainer, played: list[Stream | None], stated: float, damage: Damage
) -> float:
    """When the last picture or sound ends."""
    packets = read_packets(container, list(container.streams), damage)
    indices = {stream.index for stream in played if stream is not None}
    duration = 0.0
    for timed in watch_for_holes(container, packets, stated, damage):
        if timed.packet.stream_index in indices and not timed.packet.is_discard:
            duration = max(duration, timed.end)
            _check_duration(duration)
    return duration


def stated_duration(container: InputContainer, video: VideoStream) -> float:
    """The length that the header gives, or 0 where FFmpeg only estimates one."""
    if container.format.name.startswith("mov"):
        return float((video.duration or 0) * (video.time_base or 0))
    # An estimate from the bit rate is set on the streams too; a header's is not.
    if video.duration is None:
        return float(container.duration or 0) / av.time_base - max(origin(container), 0)
    return 0.0


def _check_duration(seconds: float) -> None:
    if seconds > MAX_VIDEO_SECONDS:
        message = f"the video is longer than the limit of {MAX_VIDEO_SECONDS / 3600:g} hours"
        raise InputError(Cause.OVER_LIMIT, message)
