"""Sample a video's pictures at a steady rate."""

import math
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from narravid.media.decoding import decode_frames, open_decoder
from narravid.media.files import open_media
from narravid.media.integrity import why_unusable
from narravid.media.picture import Orientation, Picture, Renderer
from narravid.media.problems import Report, damage_in
from narravid.media.rows import row_count, rows_before
from narravid.media.skipping import skip_unsampled
from narravid.media.timeline import read_packets


def sample_frames(
    path: Path,
    duration: float,
    *,
    rate: float,
    width: int,
    height: int,
    report: Report,
    threads: int = 1,
) -> Iterator[Picture]:
    """Exactly `row_count(duration, rate)` upright RGB pictures, each (height, width, 3).

    Row `i` is the frame on screen at `(i + 0.5) / rate` seconds. The first and last frames stand
    in for any time before and after the video stream.
    """
    rows, done = row_count(duration, rate), 0
    with open_media(path) as container:
        damage = damage_in(path, report, "picture")
        video = open_decoder(container, path, threads)
        packets = skip_unsampled(video, read_packets(container, [video], damage), rate)
        frames = decode_frames(video, packets, damage)
        _, on_screen = next(frames, (0.0, None))
        if on_screen is None:
            raise why_unusable(path)
        renderer = Renderer(Orientation.of(on_screen), width, height)

        for time, frame in chain(frames, [(math.inf, on_screen)]):
            due = min(rows, rows_before(min(time, rows / rate), rate))
            if due > done:
                picture = renderer.render(on_screen)
                yield from (picture.copy() for _ in range(due - done))
                done = due
            if done == rows:
                return
            on_screen = frame
