"""The stage that turns a video's frames into feature rows."""

from collections.abc import Iterable, Iterator
from itertools import islice, repeat

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from narravid import media
from narravid.errors import Cause, Problem
from narravid.models.checkpoints import Checkpoint
from narravid.models.encoder import ImageEncoder, image_encoder
from narravid.models.hardware import Hardware
from narravid.records import BLOCK_ROWS, FeatureBlock, Halves, Stream
from narravid.runner.stage import Job
from narravid.workers import advance, thread_count

Frame = NDArray[np.uint8]

# A frame is unchanged if no patch of it differs by more than compression noise, in levels of 255.
# An average over the whole frame would miss a small thing that moves.
_PATCH = 8
_NOISE_LEVELS = 8


def encode_frames(job: Job, *, stream: Stream, hardware: Hardware) -> Iterator[FeatureBlock]:
    if job.source.file is None or not stream.revision:
        lack = "no file" if stream.revision else f"no model for {stream.encoder}"
        job.report(Problem(Cause.NO_FEATURES, f"none were imported, and there is {lack}"))
        return
    encoder = image_encoder(Checkpoint(stream.encoder, stream.revision), hardware)
    width, height = encoder.frame_size(job.shape.width, job.shape.height)
    frames = media.sample_frames(
        job.path,
        job.shape.duration,
        rate=stream.rows_per_second,
        width=width,
        height=height,
        report=job.report,
        threads=thread_count(),
    )
    rows = _rows(frames, encoder)
    first_row = 0
    while block := list(islice(rows, BLOCK_ROWS)):
        yield FeatureBlock(first_row, np.stack(block))
        first_row += len(block)
        advance(first_row / stream.rows_per_second)


def _rows(frames: Iterable[Frame], encoder: ImageEncoder) -> Iterator[Halves]:
    stills = _stills(frames)
    while batch := list(islice(stills, encoder.batch_size)):
        vectors = encoder.encode([frame for frame, _ in batch]).astype(np.float16)
        for vector, (_, count) in zip(vectors, batch, strict=True):
            yield from repeat(vector, count)


def _stills(frames: Iterable[Frame]) -> Iterator[tuple[Frame, int]]:
    """The first frame and the length of each unchanged run.

    Frames are compared with the run's first, not with their neighbour, so a slow change adds up.
    """
    still, count = None, 0
    for frame in frames:
        if still is not None and _looks_the_same(still, frame):
            count += 1
            continue
        if still is not None:
            yield still, count
        still, count = frame, 1
    if still is not None:
        yield still, count


def _looks_the_same(one: Frame, other: Frame) -> bool:
    difference = np.maximum(one, other) - np.minimum(one, other)
    patches = Image.fromarray(difference).reduce(_PATCH)
    return bool(np.asarray(patches).max() <= _NOISE_LEVELS)
