"""Write small videos for tests.

Each frame shows the colour of its second, with a white box in the top-left corner and a moving
bar that makes neighbouring frames differ.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from pathlib import Path

import av
import numpy as np

AUDIO_RATE = 16_000
COLOURS = [(200, 40, 40), (40, 190, 50), (50, 60, 200), (215, 200, 40), (190, 50, 190)]
_TICK = Fraction(1, 1000)


def colour_at(seconds: float) -> tuple[int, int, int]:
    return COLOURS[int(seconds) % len(COLOURS)]


def draw(seconds: float, width: int, height: int) -> np.ndarray:
    picture = np.full((height, width, 3), colour_at(seconds), np.uint8)
    picture[: height // 4, : width // 4] = 255
    bar = round(seconds * 50) % width
    picture[-height // 8 :, bar : bar + 4] = 0
    return picture


def at(picture, x, y):
    """The pixel at fractions of the width and height."""
    return picture[int(y * picture.shape[0]), int(x * picture.shape[1])].astype(int)


def clock(picture):
    """The number in the eight cells along the bottom, as the awkward videos have them."""
    bits = [at(picture, (cell + 0.5) / 8, 7 / 8).mean() > 128 for cell in range(8)]
    return int(np.packbits(bits)[0])


def numbering(fps: float) -> Callable[[float, int, int], np.ndarray]:
    """A `paint` whose clock counts the frames."""

    def paint(seconds, width, height):
        picture = draw(seconds, width, height)
        bits = np.unpackbits(np.uint8(round(seconds * fps) % 256))
        picture[-height // 4 :] = 255 * bits[np.arange(width) * 8 // width, None]
        return picture

    return paint


def read_video(file) -> tuple[list[float], list[np.ndarray]]:
    """Each frame's time and RGB picture, as a reader that knows none of our rules sees them."""
    with av.open(file) as container:
        container.streams.video[0].thread_count = 1
        converter = av.video.reformatter.VideoReformatter()
        frames = list(container.decode(video=0))
        pictures = [converter.reformat(frame, format="rgb24", threads=1) for frame in frames]
        return [frame.time for frame in frames], [picture.to_ndarray() for picture in pictures]


def tone(seconds: float) -> np.ndarray:
    """A steady note at `AUDIO_RATE`."""
    times = np.arange(round(seconds * AUDIO_RATE)) / AUDIO_RATE
    return (0.5 * np.sin(2 * np.pi * 440 * times)).astype(np.float32)


def write_video(
    path: Path,
    seconds: float = 3,
    *,
    size: tuple[int, int] = (64, 48),
    fps: int = 10,
    frame_times: Iterable[float] | None = None,
    paint: Callable[[float, int, int], np.ndarray] = draw,
    codec: str = "libx264",
    codec_options: Mapping[str, str] | None = None,
    configure: Callable[[av.VideoStream], object] | None = None,
    audio: np.ndarray | Mapping[float, np.ndarray] | None = None,
    audio_codec: str = "aac",
    audio_language: str | None = None,
    subtitles: Sequence[tuple[float, float, str]] = (),
    offset: float = 0,
    container_options: Mapping[str, str] | None = None,
) -> Path:
    """Write a video in the format that the path's suffix names, and return the path.

    `frame_times` replaces the steady `fps`. `audio` is samples at `AUDIO_RATE`, shaped (samples,)
    or (2, samples), or several such pieces by their start times. `subtitles` are (start, end,
    text) and need Matroska. `offset` is added to every timestamp.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    pieces = {0.0: audio} if isinstance(audio, np.ndarray) else dict(audio or {})
    if frame_times is None:
        frame_times = [index / fps for index in range(round(seconds * fps))]
    with av.open(f"file:{path}", "w", container_options=dict(container_options or {})) as output:
        video = output.add_stream(codec, fps, dict(codec_options or {}))
        video.width, video.height = size
        video.codec_context.thread_count = 1
        if configure:
            configure(video)
        packets = []
        for time in frame_times:
            frame = av.VideoFrame.from_ndarray(paint(time, *size))
            frame.pts, frame.time_base = round((time + offset) * fps), Fraction(1, fps)
            packets += video.encode(frame)
        packets += video.encode(None)
        if pieces:
            packets += _encode_audio(output, pieces, audio_codec, audio_language, offset)
        if subtitles:
            packets += _encode_subtitles(output, subtitles, offset)
        output.mux(sorted(packets, key=lambda packet: packet.dts * packet.time_base))
    return path


def _encode_audio(output, pieces, codec, language, offset):
    layout = "stereo" if next(iter(pieces.values())).ndim == 2 else "mono"
    stream = output.add_stream(codec, AUDIO_RATE, layout=layout)
    if language:
        stream.metadata["language"] = language
    packets = []
    for start, samples in pieces.items():
        for first in range(0, samples.shape[-1], 1024):
            block = np.ascontiguousarray(np.atleast_2d(samples)[:, first : first + 1024])
            frame = av.AudioFrame.from_ndarray(block, "fltp", layout)
            frame.sample_rate, frame.time_base = AUDIO_RATE, Fraction(1, AUDIO_RATE)
            frame.pts = round((start + offset) * AUDIO_RATE) + first
            packets += stream.encode(frame)
    return packets + stream.encode(None)


def _encode_subtitles(output, subtitles, offset):
    stream = output.add_mux_stream("subrip")
    packets = []
    for start, end, text in subtitles:
        packet = av.Packet(text.encode(errors="surrogateescape"))
        packet.stream, packet.time_base = stream, _TICK
        packet.pts = packet.dts = round((start + offset) / _TICK)
        packet.duration = round((end - start) / _TICK)
        packets.append(packet)
    return packets
