"""The stage that turns a video's frames into feature rows."""

import os
from collections.abc import Iterable, Iterator
from itertools import repeat
from pathlib import Path

import numpy as np
from PIL import Image

from narravid import media
from narravid.batching import batched
from narravid.errors import Cause, Problem
from narravid.models.batches import ahead
from narravid.models.checkpoints import Checkpoint
from narravid.models.encoder import image_encoder
from narravid.models.geometry import Frame
from narravid.models.hardware import Hardware
from narravid.records import BLOCK_ROWS, FeatureBlock, Halves, Stream
from narravid.runner.stage import Job
from narravid.workers import advance, thread_count, waiting

# A frame is unchanged if no patch of it differs by more than compression noise, in levels of 255.
# An average over the whole frame would miss a small thing that moves.
_PATCH = 8
_NOISE_LEVELS = 8


def encode_frames(job: Job, *, stream: Stream, hardware: Hardware) -> Iterator[FeatureBlock]:
    if job.source.file is None or not stream.revision:
        lack = "no file" if stream.revision else f"no model for {stream.encoder}"
        job.report(Problem(Cause.NO_FEATURES, f"none were imported, and there is {lack}"))
        return
    rows = (_backbone_rows if stream.network else _image_text_rows)(job, stream, hardware)
    first_row = 0
    for block in batched(rows, BLOCK_ROWS):
        yield FeatureBlock(first_row, np.stack(block))
        first_row += len(block)
        advance(first_row / stream.rows_per_second)


def _frames(job: Job, rate: float, size: tuple[int, int]) -> Iterator[Frame]:
    return media.sample_frames(
        job.path,
        job.shape.duration,
        rate=rate,
        width=size[0],
        height=size[1],
        report=job.report,
        threads=thread_count(),
    )


def _backbone_rows(job: Job, stream: Stream, hardware: Hardware) -> Iterator[Halves]:
    # PyTorch reads this as it loads. Threads that spin between layers stall a busy machine.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    with waiting(f"Loading {stream.encoder}"):
        from narravid.models.backbones.encoder import backbone_encoder

        encoder = backbone_encoder(Path(stream.encoder), hardware)
    size = encoder.frame_size(job.shape.width, job.shape.height)
    return encoder.rows(_frames(job, encoder.recipe.frames_per_second, size))


def _image_text_rows(job: Job, stream: Stream, hardware: Hardware) -> Iterator[Halves]:
    encoder = image_encoder(Checkpoint(stream.encoder, stream.revision), hardware)
    size = encoder.frame_size(job.shape.width, job.shape.height)
    stills = _stills(_frames(job, stream.rows_per_second, size))
    for batch in ahead(batched(stills, encoder.batch_size), hardware):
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
