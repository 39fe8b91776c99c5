"""Decode video packets into timed frames, going on past damage."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from narravid.errors import Cause, InputError
from narravid.limits import MAX_FRAME_PIXELS
from narravid.media.files import audio_stream, check_frame_size, video_stream
from narravid.media.integrity import is_cut_short, why_unusable
from narravid.media.problems import Damage
from narravid.media.timeline import DECODE_ORDER_FORMATS, TimedPacket


def open_decoder(container: InputContainer, path: Path, threads: int = 1) -> VideoStream:
    """The video stream, ready to decode, or an `InputError` that says why there is none."""
    video = video_stream(container)
    if video is None:
        if audio_stream(container) is None or is_cut_short(path):
            raise why_unusable(path)
        raise InputError(Cause.NO_VIDEO_STREAM, "the file has sound but no video")
    decoder = video.codec_context
    if decoder is None:
        raise InputError(Cause.UNSUPPORTED_CODEC, "there is no decoder for the video's codec")
    check_frame_size(decoder.width, decoder.height)
    # The size may change later in the stream. Decoders count their padding, hence the margin.
    decoder.options = {"max_pixels": str(MAX_FRAME_PIXELS * 9 // 8)}
    decoder.thread_count = threads
    decoder.thread_type = "AUTO"
    return video


def knows_show_times(video: VideoStream) -> bool:
    """Whether a packet's time is that of the frame in it."""
    # A program stream gives a show time only now and then.
    lacks_them = video.container.format.name in (*DECODE_ORDER_FORMATS, "mpeg")
    return not (lacks_them and video.codec_context.has_b_frames)


def decode_frames(
    video: VideoStream, packets: Iterable[TimedPacket | None], damage: Damage
) -> Iterator[tuple[float, av.VideoFrame]]:
    """Each frame with the time at which it appears. A None among the packets drains the decoder."""
    tick = float(video.time_base or 0)
    has_show_times = knows_show_times(video)
    lag: int | None = 0 if has_show_times else None
    stamp = 0
    for frame in _decode(video, packets, damage):
        given = frame.best_effort_timestamp if has_show_times else frame.dts
        stamp = stamp + frame.duration if given is None else given
        if lag is None:  # Reordering delays every frame by as much as the first.
            lag = stamp - (frame.pts or 0)
        time = (stamp - lag) * tick
        if frame.is_corrupt:
            damage.at(time)
        yield time, frame


def _decode(
    video: VideoStream, packets: Iterable[TimedPacket | None], damage: Damage
) -> Iterator[av.VideoFrame]:
    decoder = video.codec_context
    time, has_begun = 0.0, False
    for timed in chain(packets, [None]):
        try:
            if timed is None:
                yield from decoder.decode(None)
            elif timed.packet.size:  # An empty packet repeats the frame before it.
                time = timed.start
                has_begun |= timed.packet.is_keyframe
                yield from decoder.decode(timed.packet)
        except av.FFmpegError:
            # A recording may start between key frames, which is no fault.
            if has_begun:
                damage.at(time)
        if timed is None:
            decoder.flush_buffers()
