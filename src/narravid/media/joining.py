"""Put a picture and a sound that were downloaded apart into one file, without decoding them."""

import heapq
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeAlias

import av
from av.container import InputContainer, OutputContainer
from av.stream import Stream

from narravid.errors import Cause, InputError
from narravid.files import writing
from narravid.media.files import audio_stream, open_media, video_stream
from narravid.media.integrity import is_cut_short

_Packet: TypeAlias = "av.Packet[Any]"


def join(picture: Path, sound: Path, target: Path) -> None:
    """Write Matroska, which holds any pair of codecs."""
    if is_cut_short(picture) or is_cut_short(sound):
        raise InputError(Cause.TRUNCATED, "a stream is cut off")
    with (
        open_media(picture) as pictures,
        open_media(sound) as sounds,
        writing(target),  # Innermost, or a full disk would pass for a damaged stream.
        av.open(f"file:{target}", "w", format="matroska") as output,
    ):
        chosen = {pictures: video_stream(pictures), sounds: audio_stream(sounds)}
        copies = [_copied(source, stream, output) for source, stream in chosen.items() if stream]
        for packet in heapq.merge(*copies, key=_time):
            output.mux(packet)


def _copied(source: InputContainer, stream: Stream, output: OutputContainer) -> Iterator[_Packet]:
    copy = output.add_stream_from_template(stream, opaque=True)

    def moved(packet: _Packet) -> _Packet:
        packet.stream = copy
        return packet

    return (moved(packet) for packet in source.demux(stream) if packet.size)


def _time(packet: _Packet) -> float:
    return float((packet.dts or 0) * (packet.time_base or 0))
