"""Write a video, or spans of it, as H.264 that is upright, square-pixelled and steady in rate."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import cast

from av.container import InputContainer
from av.video.stream import VideoStream

from narravid.errors import InputError, Problem
from narravid.media.cadence import find_cadence
from narravid.media.damaged_spans import damaged_spans
from narravid.media.decoding import decode_frames, open_decoder
from narravid.media.files import audio_stream, open_media
from narravid.media.integrity import is_cut_short
from narravid.media.picture import UPRIGHT, Orientation, is_plain
from narravid.media.probing import probe
from narravid.media.problems import SPOILING, Damage, Report, refuse_damage
from narravid.media.recoding import Recoder
from narravid.media.rows import AUDIO_PADDING_SECONDS
from narravid.media.timeline import read_packets
from narravid.records import Shape
from narravid.spans import Span

_MAX_JITTER_FRAMES = 0.1
_SLOWEST = Fraction(1, 1001)
# Changes to x264's superfast preset. The tree keeps files small; the rest saves time.
_QUICK = "mbtree=1:rc-lookahead=10:b-adapt=0:psy=0:weightp=0:weightb=0"
_COMPACT = "subme=0:partitions=none:scenecut=0:aq-strength=0.7"
_RANDOM_ACCESS = (
    # Nothing refers to five frames in six, so a reader decodes only those of them that it wants.
    "keyint=30:bframes=5:b-pyramid=none"
    # The two slowest steps of decoding.
    ":cabac=0:no-deblock=1"
    # This spends bytes to win back the fidelity that the rest costs.
    ":aq-strength=0.3"
)


@dataclass(frozen=True, slots=True)
class Encoding:
    """None keeps the video's own size or rate. `random_access` trades size for quick seeks."""

    max_short_side: int | None = 360
    fps: float | None = 30
    crf: float = 23
    sound: bool = False
    random_access: bool = True

    @property
    def rate(self) -> Fraction | None:
        return max(_SLOWEST, Fraction(self.fps).limit_denominator(1001)) if self.fps else None

    @property
    def x264_options(self) -> dict[str, str]:
        tuning = _RANDOM_ACCESS if self.random_access else _COMPACT
        return {"preset": "superfast", "crf": f"{self.crf:g}", "x264-params": f"{_QUICK}:{tuning}"}

    def size_for(self, width: int, height: int) -> tuple[int, int]:
        """The size at which a picture is written: never larger, and even, as yuv420p needs."""
        short = min(width, height)
        scale = min(short, self.max_short_side or short) // 2 * 2 / short
        new = [max(2, 2 * min(int(side * scale / 2 + 0.5), side // 2)) for side in (width, height)]
        return new[0], new[1]


@dataclass(frozen=True, slots=True)
class Encoded:
    width: int
    height: int
    frames: int


def transcode(
    source: Path,
    target: Path,
    encoding: Encoding,
    report: Report,
    *,
    threads: int = 1,
    advance: Callable[[float], None] = lambda seconds: None,
) -> Encoded:
    """Write the whole video as an MP4. `advance` is told how many seconds are done.

    It ends with the last picture, unless sound is kept and goes on for longer.
    """
    shape = probe(source, report)
    recoder = _recoder(source, shape, encoding, report, threads)
    end = recoder.cadence.end
    if recoder.keeps_sound and shape.duration > end + AUDIO_PADDING_SECONDS:
        end = shape.duration
    frames = range(max(1, recoder.cadence.nearest(end)))
    recoder.write({target: frames}, advance)
    return Encoded(*recoder.size, len(frames))


def cut_clips(
    source: Path,
    targets: Mapping[Path, Span],
    encoding: Encoding,
    report: Report,
    *,
    threads: int = 1,
    advance: Callable[[float], None] = lambda seconds: None,
) -> set[Path]:
    """Write the frames of each span as an MP4, decoding an intact video once. Spans may overlap.

    Returns the targets that are not written, since the picture is damaged in their spans.
    """

    def write(paths: Iterable[Path], report: Report) -> None:
        recoder = _recoder(source, probe(source, report), encoding, report, threads)
        recoder.write({path: recoder.cadence.frames_in(*targets[path]) for path in paths}, advance)

    try:
        write(targets, refuse_damage)
        return set()
    except InputError as error:
        if error.problem.cause not in SPOILING:
            raise
    damaged = damaged_spans(source)
    spoilt = {
        path
        for path, (start, end) in targets.items()
        if any(start < last and first < end for first, last in damaged)
    }
    write([path for path in targets if path not in spoilt], report)
    return spoilt


def _recoder(path: Path, shape: Shape, encoding: Encoding, report: Report, threads: int) -> Recoder:
    return Recoder(
        path,
        size=encoding.size_for(shape.width, shape.height),
        cadence=find_cadence(path, encoding.rate),
        x264_options=encoding.x264_options,
        keeps_sound=encoding.sound and shape.has_audio,
        report=report,
        threads=threads,
    )


def conforms(source: Path, encoding: Encoding) -> Encoded | None:
    """What the file holds, if a copy of it is as good as a transcoding.

    Its quality and key frames may be any. It is decoded in full, as nothing else shows damage.
    """
    problems: list[Problem] = []
    damage = Damage(problems.append, "file")
    with open_media(source) as container:
        video = open_decoder(container, source)
        rate = encoding.rate or video.average_rate
        if not rate or not _headers_conform(video, rate, encoding) or is_cut_short(source):
            return None
        size, count = (video.width, video.height), 0
        for time, frame in decode_frames(video, read_packets(container, [video], damage), damage):
            is_on_time = abs(time - count / rate) * rate < _MAX_JITTER_FRAMES
            is_turned = count == 0 and Orientation.of(frame) != UPRIGHT
            if problems or is_turned or not is_on_time or not is_plain(frame, size):
                return None
            count += 1
        # An edit list hides frames, which not every reader would leave out.
        return Encoded(*size, count) if count == video.frames and not problems else None


def _headers_conform(video: VideoStream, rate: Fraction, encoding: Encoding) -> bool:
    container = cast(InputContainer, video.container)
    audio = audio_stream(container) if encoding.sound else None
    size = video.width, video.height
    return (
        container.format.name.startswith("mov")
        and container.metadata.get("major_brand", "qt").strip() != "qt"
        and len(container.streams.video) == 1
        and video.codec_context.name == "h264"
        and video.frames > 0
        and video.guessed_rate == rate
        and video.sample_aspect_ratio in (None, 1)
        and min(size) > 0
        and encoding.size_for(*size) == size
        and (audio is None or (audio.codec_context is not None and audio.name == "aac"))
    )
