"""Sample a video's pictures at a steady rate."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import av

from narravid.media.decoding import decode_frames, open_decoder
from narravid.media.files import open_media
from narravid.media.integrity import why_unusable
from narravid.media.picture import Orientation, Picture, Renderer
from narravid.media.problems import Report, damage_in
from narravid.media.rows import row_count, rows_before
from narravid.media.skipping import SamplesBefore, skip_unsampled
from narravid.media.timeline import read_from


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
    rows, renderer = row_count(duration, rate), None
    sampled = frames_on_screen(path, rows, partial(rows_before, rate=rate), report, threads)
    for frame, repeats in sampled:
        renderer = renderer or Renderer(Orientation.of(frame), width, height)
        if repeats:
            picture = renderer.render(frame)
            yield from (picture.copy() for _ in range(repeats))


def frames_on_screen(
    path: Path,
    samples: int,
    samples_before: SamplesBefore,
    report: Report,
    threads: int,
    start: float = 0,
) -> Iterator[tuple[av.VideoFrame, int]]:
    """Frames from the one at `start` or earlier, each with how many of the samples show it."""
    done = 0
    with open_media(path) as container:
        damage = damage_in(path, report, "picture")
        video = open_decoder(container, path, threads)
        packets = skip_unsampled(video, read_from(container, video, damage, start), samples_before)
        frames = decode_frames(video, packets, damage)
        _, on_screen = next(frames, (0.0, None))
        if on_screen is None:
            raise why_unusable(path)

        for time, frame in frames:
            due = min(samples, max(done, samples_before(time)))
            yield on_screen, due - done
            if due == samples:
                return
            on_screen, done = frame, due
        yield on_screen, samples - done
