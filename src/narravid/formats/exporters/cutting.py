"""Have workers cut the clips of `webdataset` and `videofolder`, a batch of videos at a time."""

import logging
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, wait
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from narravid import ledger
from narravid.errors import InputError, NarravidError, Problem
from narravid.formats.exporters.job import Export, leave_out
from narravid.formats.exporters.options import Cutting
from narravid.formats.exporters.samples import Reel, Sample, read_reels
from narravid.formats.exporters.worker import cut_video
from narravid.media import Encoding
from narravid.records import Video
from narravid.runner.pool import Pool
from narravid.runner.progress import Progress
from narravid.workers import available_cores

log = logging.getLogger(__name__)

_VIDEO_SECONDS_PER_DEADLINE = 6


@dataclass
class Batch:
    """Whole videos of one split. `number` counts that split's batches."""

    split: str
    number: int
    reels: list[Reel] = field(default_factory=list)
    samples: list[Sample] = field(default_factory=list)


_Running = list[tuple[Video, Future[tuple[list[Problem], set[Path]]]]]


def clip_encoding(cutting: Cutting) -> Encoding:
    # A reader decodes a clip whole, so more key frames would only make it larger.
    size, fps = cutting.max_short_side or None, cutting.fps or None
    return Encoding(size, fps, cutting.crf, sound=True, random_access=False)


def cut_batches(job: Export, to_cut: Callable[[Batch], Iterable[Sample]]) -> Iterator[Batch]:
    """Batches in order of split, once the samples that `to_cut` names have their staged files.

    Videos that fail are noted in the job, and their samples are left out.
    """
    videos = job.videos_in(ledger.CLIPS)
    fileless = {video.id for video in videos if video.path is None or video.width is None}
    videos = leave_out(videos, fileless, "have no file to cut")
    if job.stream:  # Loaders want the same fields in every sample.
        videos = job.with_features(videos, job.stream)
    encoding = clip_encoding(job.cutting)
    seconds = {video.id: video.duration or 1.0 for video in videos}
    workers = max(1, min(job.cutting.workers or available_cores(), len(videos)))
    progress = Progress("Clips", seconds, knows_lengths=True, is_shown=job.shows_progress)
    has_samples = False
    with progress, Pool(workers) as pool:
        cutter = _Cutter(job, encoding, pool, progress)
        started = ((b, cutter.start(b, to_cut(b))) for b in _batches(job, videos, encoding))
        for batch, running in _looking_ahead(started, videos=2 * workers):
            spoilt = cutter.await_all(running)
            batch.samples = [
                s
                for s in batch.samples
                if s.clip.video_id not in job.failures and Path(s.file).name not in spoilt
            ]
            if batch.samples:
                has_samples = True
                yield batch
    if not has_samples:
        why = "every video failed" if job.failures else "the chosen videos have none to cut"
        raise NarravidError(f"no clips were written: {why}")


def _batches(job: Export, videos: list[Video], encoding: Encoding) -> Iterator[Batch]:
    # The largest split comes first, so that the small ones keep the workers busy at the end.
    for split in sorted({video.split for video in videos}, key=lambda s: (s != "train", s)):
        batch = Batch(split, 0)
        for reel in read_reels(job, [video for video in videos if video.split == split], encoding):
            if len(batch.samples) >= job.cutting.clips_per_shard:
                yield batch
                batch = Batch(split, batch.number + 1)
            batch.reels.append(reel)
            batch.samples += reel.samples
        yield batch


def _looking_ahead(
    started: Iterable[tuple[Batch, _Running]], *, videos: int
) -> Iterator[tuple[Batch, _Running]]:
    """Hold each batch back until this many later videos have been started."""
    held: deque[tuple[Batch, _Running]] = deque()
    for entry in started:
        held.append(entry)
        while sum(len(batch.reels) for batch, _ in held) - len(held[0][0].reels) >= videos:
            yield held.popleft()
    yield from held


@dataclass(frozen=True)
class _Cutter:
    job: Export
    encoding: Encoding
    pool: Pool
    progress: Progress

    def start(self, batch: Batch, samples: Iterable[Sample]) -> _Running:
        missing = {s.file for s in samples}
        running = []
        # Largest first, so that no large one is left running alone.
        for reel in sorted(batch.reels, key=lambda reel: -reel.pixel_seconds):
            video = reel.video
            own = [sample for sample in reel.samples if sample.file in missing]
            if not (targets := {self.job.out.staged(s.file): s.span for s in own}):
                self.progress.finish(video.id)
                continue
            assert video.path is not None
            seconds = reel.media.shape.duration + sum(b - a for a, b in targets.values())
            future = self.pool.submit(
                partial(cut_video, video.path, reel.media, targets, self.encoding),
                self.job.cutting.deadline_seconds * (1 + seconds / _VIDEO_SECONDS_PER_DEADLINE),
                partial(self.progress.receive, video.id),
            )
            running.append((video, future))
        return running

    def await_all(self, running: _Running) -> set[str]:
        """Returns the file names of the clips that lie over damage, and were not cut."""
        spoilt: set[str] = set()
        for video, future in running:
            while not wait([future], timeout=1).done:
                self.progress.tick()
            try:
                problems, own = future.result()
                spoilt.update(path.name for path in own)
                for problem in problems:
                    log.warning("%s: %s", video.path, problem)
                if own:
                    log.warning("Left out %d damaged clips of %s", len(own), video.path)
            except InputError as error:
                log.warning("Left out %s: %s", video.path, error)
                self.job.failures[video.id] = error.problem
            self.progress.finish(video.id)
        return spoilt
