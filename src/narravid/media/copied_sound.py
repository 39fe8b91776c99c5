"""Sound that is plain AAC already, copied without loss. An edit list makes the cut exact."""

from collections import deque
from collections.abc import Iterator
from fractions import Fraction

import av
from av.audio.stream import AudioStream
from av.container import InputContainer, OutputContainer

from narravid.media.problems import UNREPORTED
from narravid.media.timeline import read_packets
from narravid.media.writing import Packets
from narravid.spans import Span

_PACKET_SAMPLES = 1024
# Matroska rounds its times to the millisecond.
_MAX_DRIFT_SECONDS = 0.002


class Uncopyable(Exception):
    """The track has a gap or damage, which only encoding it anew can fill."""


def is_plain_aac(audio: AudioStream) -> bool:
    decoder = audio.codec_context
    is_aac = decoder.name == "aac" and decoder.profile == "LC"
    return is_aac and bool(decoder.extradata) and decoder.channels <= 2


class CopiedSound:
    def __init__(self, container: InputContainer, audio: AudioStream) -> None:
        self._audio, self._rate = audio, audio.rate
        self._unread = self._read(container)
        self._next = next(self._unread, None)
        # Each packet's first sample and content.
        self.played: deque[tuple[int, bytes]] = deque()

    def play(self, start: float, end: float) -> None:
        # A decoder needs the packet before the first that is heard.
        earliest = round(start * self._rate) - 2 * _PACKET_SAMPLES
        while self._next and self._next[0] < round(end * self._rate):
            self.played.append(self._next)
            self._next = next(self._unread, None)
            self._forget(earliest)
        self._forget(earliest)

    def feed(self, file: OutputContainer, span: Span) -> "_Feed":
        first, stop = (round(seconds * self._rate) for seconds in span)
        if not (self.played and self.played[0][0] <= first < self.played[-1][0] + _PACKET_SAMPLES):
            raise Uncopyable
        return _Feed(self, file.add_stream_from_template(self._audio), first, stop, self._rate)

    def _forget(self, earliest: int) -> None:
        while self.played and self.played[0][0] <= earliest:
            self.played.popleft()

    def _read(self, container: InputContainer) -> Iterator[tuple[int, bytes]]:
        position = None
        for timed in read_packets(container, [self._audio], UNREPORTED):
            stated = round(timed.start * self._rate)
            position = stated if position is None else position + _PACKET_SAMPLES
            if abs(stated - position) > _MAX_DRIFT_SECONDS * self._rate:
                raise Uncopyable
            try:
                self._audio.codec_context.decode(timed.packet)
            except av.FFmpegError:
                raise Uncopyable from None
            yield position, bytes(timed.packet)


class _Feed:
    def __init__(
        self, sound: CopiedSound, track: AudioStream, first: int, stop: int, rate: int
    ) -> None:
        self._sound, self._track = sound, track
        self._first, self._stop, self._tick = first, stop, Fraction(1, rate)
        self._unsent_from = sound.played[0][0]

    def packets(self, *, is_last: bool) -> Packets:
        packets: Packets = []
        for position, content in self._sound.played:
            if position >= self._unsent_from:
                self._unsent_from = position + 1
                packet = av.Packet(content)
                packet.stream, packet.time_base, packet.is_keyframe = self._track, self._tick, True
                packet.pts = packet.dts = position - self._first
                packet.duration = min(_PACKET_SAMPLES, self._stop - position)
                packets.append(packet)
        return packets
