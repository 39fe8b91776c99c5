"""Spare the decoder the packets that cannot change any sampled frame.

Two kinds are spared: frames that nothing refers to, and those between the last sampled frame and
the next point at which the decoder forgets all earlier frames.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise

from av.video.codeccontext import VideoCodecContext
from av.video.stream import VideoStream

from narravid.media.decoding import knows_show_times
from narravid.media.timeline import TimedPacket

# How many samples are taken too early to show a frame that appears at the given time.
SamplesBefore = Callable[[float], int]

# Bounds on the look-ahead, since key frames can be hours apart.
_MAX_RUN_PACKETS = 256
_MAX_RUN_BYTES = 32 * 2**20

_FORGETS_AT_EVERY_KEY_FRAME = ("vp8", "vp9", "av1")
# The first header bytes of the units that hold an IDR picture. Other key frames of these codecs
# let later frames refer to earlier ones.
_IDR_HEADERS = {"h264": {0x25, 0x45, 0x65}, "hevc": {19 << 1, 20 << 1}}
_LAST_PROGRESSIVE_FIELD_ORDER = 1


def skip_unsampled(
    video: VideoStream, packets: Iterable[TimedPacket], samples_before: SamplesBefore
) -> Iterator[TimedPacket | None]:
    """The packets to decode, with the decoder set for each as it is yielded; None to drain it."""
    decoder = video.codec_context
    codec = decoder.codec.canonical_name
    # In interlaced H.264 a packet can be half a frame.
    has_fields = codec == "h264" and decoder.field_order > _LAST_PROGRESSIVE_FIELD_ORDER
    if has_fields or not knows_show_times(video):
        yield from packets
        return

    has_marks = marks_unreferenced_frames(decoder)
    has_begun = False
    for run, following in _runs(decoder, packets):
        sampled = _sampled_times(run, following, samples_before)
        if not has_begun:
            # The first frame that decodes stands in for all the time before it.
            shown = [timed for timed in run if not timed.packet.is_discard]
            keys = [timed.start for timed in shown if timed.packet.is_keyframe]
            sampled.update(keys[:1], sorted(timed.start for timed in shown)[:1])
            has_begun = bool(keys)

        needed = len(run)
        if following is not None and _forgets_at(decoder, following):
            needed = max(
                (i + 1 for i, timed in enumerate(run) if timed.start in sampled), default=0
            )
        for timed in run[:needed]:
            decoder.skip_frame = "NONREF" if has_marks and timed.start not in sampled else "DEFAULT"
            yield timed
        if codec in _IDR_HEADERS and run[needed:]:
            # These packets may carry parameter sets, so the decoder still reads their headers.
            decoder.skip_frame = "ALL"
            yield from run[needed:]
            if codec == "hevc":  # Its IDR pictures may discard the frames still held back.
                yield None


def _runs(
    decoder: VideoCodecContext, packets: Iterable[TimedPacket]
) -> Iterator[tuple[list[TimedPacket], TimedPacket | None]]:
    """Packets split where the decoder forgets, each run with the packet that follows it."""
    run: list[TimedPacket] = []
    size = 0
    for timed in packets:
        is_full = len(run) >= _MAX_RUN_PACKETS or size >= _MAX_RUN_BYTES
        if run and (is_full or _forgets_at(decoder, timed)):
            yield run, timed
            run, size = [], 0
        if timed.packet.size:
            run.append(timed)
            size += timed.packet.size
    yield run, None


def _sampled_times(
    run: list[TimedPacket], following: TimedPacket | None, samples_before: SamplesBefore
) -> set[float]:
    """The times of the frames that may be on screen when a sample is taken."""
    known = run if following is None else [*run, following]
    times = sorted(timed.start for timed in known if not timed.packet.is_discard)
    counts = pairwise(map(samples_before, times))
    sampled = {time for time, (before, after) in zip(times, counts, strict=False) if before < after}
    return sampled.union(times[-1:])


def _forgets_at(decoder: VideoCodecContext, timed: TimedPacket) -> bool:
    """Whether no frame from this packet on depends on any before it."""
    if not timed.packet.is_keyframe or not timed.packet.size:
        return False
    codec = decoder.codec.canonical_name
    if codec in _IDR_HEADERS:
        return not _IDR_HEADERS[codec].isdisjoint(_unit_headers(decoder, bytes(timed.packet)))
    return codec in _FORGETS_AT_EVERY_KEY_FRAME or decoder.codec.intra_only


def _unit_headers(decoder: VideoCodecContext, data: bytes) -> Iterator[int]:
    """The first byte of each NAL unit in an H.264 or HEVC packet."""
    setup = decoder.extradata or b""
    width_at = 4 if decoder.name == "h264" else 21
    if setup.startswith(b"\x01") and len(setup) > width_at:  # Lengths, not start codes.
        position, width = 0, (setup[width_at] & 3) + 1
        while position + width < len(data):
            yield data[position + width]
            position += width + int.from_bytes(data[position : position + width])
    else:
        yield from (header[0] for header in re.findall(rb"\x00\x00\x01(.)", data, re.DOTALL))


def marks_unreferenced_frames(decoder: VideoCodecContext) -> bool:
    if decoder.name == "hevc":
        # Its mark holds only within a temporal layer; the video parameter set counts the layers.
        found = re.search(rb"\x40\x01.(.)\xff\xff", decoder.extradata or b"", re.DOTALL)
        return found is not None and found[1][0] & 0b1110 == 0
    return decoder.name == "h264"
