"""Read a few frames by number from an MP4 of steady rate, decoding as little as can be."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, repeat
from pathlib import Path

import av
from av.container import InputContainer
from av.video.reformatter import VideoReformatter
from av.video.stream import VideoStream

from narravid.errors import Cause, InputError
from narravid.media.decoding import open_decoder
from narravid.media.files import open_media
from narravid.media.integrity import is_cut_short
from narravid.media.picture import Orientation, Picture, settle_colour_tags
from narravid.media.skipping import marks_unreferenced_frames

# Not every key frame is a clean start: an open GOP's first frames also need the GOP before.
_RUN_UPS = (0, 16, 256)

_Numbered = Iterator[tuple[int, av.VideoFrame]]


def read_frames(path: Path, choose: Callable[[int], Sequence[int]]) -> Iterator[Picture]:
    """Upright RGB pictures of the frames that `choose` picks, given how many there are.

    They come in the video's order. Damage on the way to them raises an `InputError`.
    """
    with open_media(path, use_decoders=False) as container:
        video = open_decoder(container, path)
        if is_cut_short(path):
            raise InputError(Cause.TRUNCATED, "the file is cut off")
        rate, tick = video.guessed_rate or video.average_rate, video.time_base
        if not (container.format.name.startswith("mov") and video.frames and rate and tick):
            raise InputError(Cause.UNSUPPORTED_CODEC, "it is not an MP4 that counts its frames")
        unseen = Counter(choose(video.frames))
        converter, orientation = VideoReformatter(), None
        for number, frame in _decode(container, video, set(unseen), float(1 / rate / tick)):
            if number != min(unseen, default=None):
                break
            orientation = orientation or Orientation.of(frame)
            settle_colour_tags(frame)
            pixels = converter.reformat(frame, format="rgb24", threads=1).to_ndarray()
            picture = orientation.turn(pixels.astype("uint8", copy=False))
            yield from repeat(picture, unseen.pop(number))
    if unseen:
        message = f"frame {min(unseen)} is missing: the file is damaged, or its rate is not steady"
        raise InputError(Cause.DAMAGED, message)


def _decode(
    container: InputContainer, video: VideoStream, wanted: set[int], ticks_per_frame: float
) -> _Numbered:
    """The wanted frames, from as late a start as yields the first of them."""
    earliest = min(wanted)
    for start in (earliest - run_up for run_up in _RUN_UPS if run_up < earliest):
        frames = _decode_from(start, container, video, wanted, ticks_per_frame)
        if (found := next(frames, None)) and found[0] == earliest:
            return chain([found], frames)
    return _decode_from(0, container, video, wanted, ticks_per_frame)


def _decode_from(
    start: int,
    container: InputContainer,
    video: VideoStream,
    wanted: set[int],
    ticks_per_frame: float,
) -> _Numbered:
    decoder, first = video.codec_context, video.start_time or 0
    can_skip, unsent = marks_unreferenced_frames(decoder), set(wanted)

    def number_of(stamp: int | None) -> int:
        return -1 if stamp is None else round((stamp - first) / ticks_per_frame)

    def frames() -> Iterator[av.VideoFrame]:
        container.seek(first + round(start * ticks_per_frame), stream=video)
        for packet in container.demux(video):
            if not unsent or not packet.size:
                break
            number = number_of(packet.pts)
            decoder.skip_frame = "NONREF" if can_skip and number not in wanted else "DEFAULT"
            unsent.discard(number)
            yield from decoder.decode(packet)
        yield from decoder.decode(None)

    for frame in frames():
        if frame.is_corrupt:
            raise InputError(Cause.DAMAGED, f"frame {number_of(frame.pts)} is damaged")
        if (number := number_of(frame.pts)) in wanted:
            yield number, frame
