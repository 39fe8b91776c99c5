"""Find the stretches of a video that would be shown frozen or smeared."""

import math
from bisect import bisect_right
from pathlib import Path

from narravid.media.decoding import decode_frames, open_decoder
from narravid.media.files import open_media
from narravid.media.holes import watch_for_holes
from narravid.media.integrity import is_cut_short
from narravid.media.probing import stated_duration
from narravid.media.problems import Damage
from narravid.media.timeline import read_packets
from narravid.spans import Span


class _Spots(Damage):
    def __init__(self) -> None:
        self.times: set[float] = set()

    def at(self, seconds: float) -> None:
        self.times.add(seconds)


def damaged_spans(path: Path) -> list[Span]:
    """Each lasts from a damaged spot to the next key frame. The whole picture is decoded."""
    spots, keys, last = _Spots(), [], 0.0
    with open_media(path) as container:
        video = open_decoder(container, path)
        packets = read_packets(container, list(container.streams), spots)
        packets = watch_for_holes(container, packets, stated_duration(container, video), spots)
        pictures = (timed for timed in packets if timed.packet.stream_index == video.index)
        for time, frame in decode_frames(video, pictures, spots):
            last = max(last, time)
            keys += [time] if frame.key_frame else []
    if is_cut_short(path):  # The sound may go on after the last picture.
        spots.at(last)
    keys = [*sorted(keys), math.inf]
    return [(time, keys[bisect_right(keys, time)]) for time in sorted(spots.times)]
