"""Notice the damage that demuxers skip without an error.

It leaves a hole in time. So does a pause in a recording, but a pause loses no bytes.
"""

from collections.abc import Iterator

from av.container import InputContainer

from narravid.media.problems import Damage
from narravid.media.timeline import TimedPacket

_SHORTEST_HOLE_SECONDS = 0.25
_LONGEST_FRAMING_BYTES = 256


def watch_for_holes(
    container: InputContainer, packets: Iterator[TimedPacket], stated_end: float, damage: Damage
) -> Iterator[TimedPacket]:
    """Pass on the packets, which must be those of all streams, and report the first hole."""
    match container.format.name:
        case "matroska,webm" | "flv":
            return _watch_positions(packets, stated_end, container.size or 0, damage)
        case "mpegts":
            return _watch_counters(packets, damage)
        case _:
            return packets


def _watch_positions(
    packets: Iterator[TimedPacket], stated_end: float, size: int, damage: Damage
) -> Iterator[TimedPacket]:
    seconds, last_end, position = 0.0, 0.0, 0
    for timed in packets:
        packet = timed.packet
        skipped = (packet.pos or 0) - position if position else 0
        if skipped > _LONGEST_FRAMING_BYTES and timed.start > seconds + _SHORTEST_HOLE_SECONDS:
            damage.at(seconds)
        position = max(position, packet.pos or 0) + packet.size
        seconds = max(seconds, timed.start if packet.stream.type == "subtitle" else timed.end)
        last_end = max(last_end, timed.end)
        yield timed
    # An index may follow the last packet, and the last frame's length may be unknown.
    if size - position > _LONGEST_FRAMING_BYTES and stated_end > last_end + 1:
        damage.at(seconds)


def _watch_counters(packets: Iterator[TimedPacket], damage: Damage) -> Iterator[TimedPacket]:
    # A broken packet counter marks a packet as corrupt, but joining two recordings breaks it too.
    ends: dict[int, float] = {}
    broken_at = None
    for timed in packets:
        end = ends.get(timed.packet.stream_index, timed.start)
        if timed.packet.is_corrupt:
            broken_at = end
        is_near_break = broken_at is not None and abs(end - broken_at) < 1
        if is_near_break and timed.start > end + _SHORTEST_HOLE_SECONDS:
            damage.at(end)
        ends[timed.packet.stream_index] = max(end, timed.end)
        yield timed
