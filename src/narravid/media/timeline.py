"""Read packets on one timeline, which starts at 0 with the earliest stream and has no jumps."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import Any

import av
from av.container import InputContainer
from av.stream import Discard, Stream

from narravid.media.files import audio_stream, video_stream
from narravid.media.problems import Damage

# These store when a packet is decoded, but not when it is shown.
DECODE_ORDER_FORMATS = ("avi", "asf", "h264", "hevc", "m4v")

# Formats whose clock may restart, as where recordings are joined, and the longest step forward
# that is a pause in the recording rather than a new clock.
_LONGEST_PAUSE = {"mpegts": 10.0, "mpeg": 10.0, "flv": math.inf, "ogg": math.inf}
_LONGEST_STEP_BACK = 0.5
_MAX_READ_ERRORS_IN_A_ROW = 100

# In other formats a seek is a guess, or loses the clock.
_INDEXED_FORMATS = ("mov", "matroska", "avi")
# The frames and samples just after a key frame may refer to earlier ones.
_LEAD_IN_SECONDS = 1.0
_MAX_HELD_PACKETS = 2_000


@dataclass(frozen=True, slots=True)
class TimedPacket:
    """A packet and its span. The packet's own timestamps are moved to match."""

    packet: "av.Packet[Any]"
    start: float
    end: float


@dataclass(slots=True)
class _Clock:
    """Where one stream has got to, in seconds."""

    tick: float
    offset: float
    decode_time: float = -math.inf
    end: float = 0.0


def origin(container: InputContainer) -> float:
    """The timestamp, in seconds, that is time 0."""
    return float(container.start_time or 0) / av.time_base


def read_packets(
    container: InputContainer, streams: Sequence[Stream], damage: Damage
) -> Iterator[TimedPacket]:
    """The packets of `streams` in file order, going on past data that cannot be read."""
    timeline = _Timeline(container)
    wanted = {stream.index for stream in streams}
    needed = wanted | timeline.pacing_streams
    for stream in container.streams:
        stream.discard = Discard.default if stream.index in needed else Discard.all

    errors = 0
    while errors < _MAX_READ_ERRORS_IN_A_ROW:
        try:
            for packet in container.demux([container.streams[index] for index in needed]):
                if not packet.size and packet.pts is None:  # PyAV's end marker.
                    return
                errors = 0
                timed = timeline.place(packet)
                if packet.stream_index in wanted:
                    yield timed
            return
        except av.FFmpegError:
            errors += 1
            damage.at(timeline.end)


def read_from(
    container: InputContainer, stream: Stream, damage: Damage, start: float
) -> Iterator[TimedPacket]:
    """A stream's packets from a key frame a little before `start`. Earlier damage goes unseen."""
    packets, held = read_packets(container, [stream], damage), list[TimedPacket]()
    if (lead := start - _LEAD_IN_SECONDS) > 0:
        if container.format.name.startswith(_INDEXED_FORMATS):
            with suppress(av.FFmpegError):
                container.seek(round((origin(container) + lead) * av.time_base))
        for timed in packets:
            if timed.packet.is_keyframe and timed.start <= lead:
                held.clear()
            held.append(timed)
            if timed.start > lead or len(held) > _MAX_HELD_PACKETS:
                break
    return chain(held, packets)


class _Timeline:
    def __init__(self, container: InputContainer) -> None:
        self._longest_pause = _LONGEST_PAUSE.get(container.format.name)
        self._guesses_show_times = container.format.name in DECODE_ORDER_FORMATS
        self._newest_offset = -origin(container)
        self._clocks = [
            _Clock(float(stream.time_base or 0), self._newest_offset)
            for stream in container.streams
        ]
        # Every reader judges jumps by the same streams, so that all agree on the times.
        main = (video_stream(container), audio_stream(container)) if self._longest_pause else ()
        self.pacing_streams = {stream.index for stream in main if stream is not None}

    @property
    def end(self) -> float:
        indices = self.pacing_streams or range(len(self._clocks))
        return max(self._clocks[index].end for index in indices)

    def place(self, packet: "av.Packet[Any]") -> TimedPacket:
        clock = self._clocks[packet.stream_index]
        if packet.pts is None or self._guesses_show_times:
            untimed = round((clock.end - clock.offset) / clock.tick)
            packet.pts = untimed if packet.dts is None else packet.dts
        if packet.dts is not None and packet.stream_index in self.pacing_streams:
            self._follow_jump(clock, packet.dts * clock.tick, packet.pts * clock.tick)

        shift = round(clock.offset / clock.tick)
        packet.pts += shift
        if packet.dts is not None:
            packet.dts += shift
        start = packet.pts * clock.tick
        end = start + (packet.duration or 0) * clock.tick
        clock.end = max(clock.end, end)
        return TimedPacket(packet, start, end)

    def _follow_jump(self, clock: _Clock, decode_stamp: float, show_stamp: float) -> None:
        if not self._continues(clock, decode_stamp + clock.offset):
            # The first stream to meet a jump sets the offset and the other takes it over, which
            # keeps picture and sound together.
            if not self._continues(clock, decode_stamp + self._newest_offset):
                self._newest_offset = self.end - show_stamp
            clock.offset = self._newest_offset
        clock.decode_time = decode_stamp + clock.offset

    def _continues(self, clock: _Clock, time: float) -> bool:
        assert self._longest_pause is not None
        return clock.decode_time - _LONGEST_STEP_BACK <= time <= self.end + self._longest_pause
