"""Bringing every video up to date, one stage after another."""

import math
import shutil
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any

from narravid.corpus import CorpusWriter
from narravid.corpus.tables import if_few
from narravid.errors import InputError
from narravid.ledger import MEDIA, Entry
from narravid.models.hardware import Hardware
from narravid.records import FeatureBlock, Media
from narravid.runner.backlog import (
    LONG_VIDEO_SECONDS,
    VIDEO_SECONDS_IN_MEMORY,
    in_groups,
    pending_videos,
)
from narravid.runner.choosing import open_pool
from narravid.runner.pool import Workers
from narravid.runner.progress import Progress
from narravid.runner.shortcut import run_here
from narravid.runner.spool import RowFile
from narravid.runner.stage import Job, Outcome, Stage, perform
from narravid.runner.underway import Underway

_SECONDS_BETWEEN_COMMITS = 10
_MOST_GROUPS_PER_COMMIT = 32
_VIDEO_SECONDS_PER_DEADLINE = 6
# Less video than this is done before another worker would have started.
_VIDEO_SECONDS_PER_WORKER = 60
# Stands in for the length of a video that has not been opened yet.
_BYTES_PER_SECOND = 1e6


@dataclass(frozen=True)
class Runner:
    corpus: CorpusWriter
    # 0 is as many as suit each stage.
    max_workers: int
    deadline_seconds: float
    shows_progress: bool
    # Whether to work on the cluster that is `connected`.
    on_cluster: bool = False

    def run(self, stages: Sequence[Stage]) -> None:
        """Run stages that are `expect`ed. Only one stage's models are in memory at a time."""
        hardware = next((stage.hardware for stage in stages if stage.hardware), Hardware())
        with (
            self.corpus.tables.scratch_space() as scratch,
            open_pool(self.max_workers, hardware, scratch, on_cluster=self.on_cluster) as pool,
        ):
            for stage in stages:
                pending = pending_videos(self.corpus, stage, self.corpus.ledger)
                pending = run_here(self.corpus, stage, pending)
                self.corpus.commit()
                if pending:
                    self._run_stage(stage, self._lengths(stage, pending), pool)
        self.corpus.tidy()

    def _lengths(self, stage: Stage, video_ids: list[str]) -> dict[str, float]:
        """Seconds of each video, longest first, so that no long one is left running alone."""
        if stage.name == MEDIA:
            files = {id: self.corpus.sources[id].file for id in video_ids}
            known = {id: file.size / _BYTES_PER_SECOND for id, file in files.items() if file}
        else:
            media = self.corpus.tables.records(MEDIA, Media, if_few(video_ids))
            known = {id: record.shape.duration for id, record in media}
        lengths = {id: max(1.0, known.get(id, 0.0)) for id in video_ids}
        return dict(sorted(lengths.items(), key=lambda item: -item[1]))

    def _run_stage(self, stage: Stage, lengths: dict[str, float], pool: Workers) -> None:
        useful = _useful_workers(lengths)
        pool.begin(min(stage.max_workers or useful, useful), runs_model=bool(stage.hardware))
        jobs = self._jobs(stage, lengths)
        sent = replace(stage, runs_model=None)  # or each worker would import its module
        running: Underway[Job, Outcome] = Underway()
        last_commit, uncommitted = time.monotonic(), 0.0
        progress = Progress(
            stage.title, lengths, knows_lengths=stage.name != MEDIA, is_shown=self.shows_progress
        )
        with progress:
            while True:
                for job in islice(jobs, max(0, 2 * pool.size - len(running))):
                    id = job.source.id
                    future = pool.submit(
                        partial(perform, sent, job, settles_hardware=self.on_cluster),
                        self.deadline_seconds * (1 + lengths[id] / _VIDEO_SECONDS_PER_DEADLINE),
                        partial(progress.receive, id),
                        job.files,
                    )
                    running.add(job, future)
                if not running:
                    self.corpus.commit()
                    return
                try:
                    finished = running.take_finished(timeout=1)
                except KeyboardInterrupt:
                    # Only here is it certain that no change is half made.
                    self.corpus.commit()
                    raise
                for job, future in finished:
                    self._keep(stage, job.source.id, future)
                    progress.finish(job.source.id)
                    uncommitted += lengths[job.source.id]
                    if job.scratch:
                        self.corpus.commit()
                        # A lost node's worker may still be writing there.
                        shutil.rmtree(job.scratch, ignore_errors=True)
                is_due = time.monotonic() - last_commit > _SECONDS_BETWEEN_COMMITS
                if uncommitted and (is_due or uncommitted > _video_seconds_held(pool.size)):
                    self.corpus.commit()
                    last_commit, uncommitted = time.monotonic(), 0.0
                progress.tick()

    def _jobs(self, stage: Stage, lengths: dict[str, float]) -> Iterator[Job]:
        short = {id: length for id, length in lengths.items() if length <= LONG_VIDEO_SECONDS}
        yield from (self._long_job(stage, id) for id in lengths if id not in short)
        for group in in_groups(short):
            inputs: dict[str, dict[str, list[Any]]] = defaultdict(
                lambda: {name: [] for name in stage.needs}
            )
            for name, kind in stage.needs.items():
                for video_id, record in self.corpus.tables.records(name, kind, group):
                    inputs[video_id][name].append(record)
            yield from (Job(self.corpus.sources[id], inputs[id]) for id in group)

    def _long_job(self, stage: Stage, video_id: str) -> Job:
        tables = self.corpus.tables
        scratch = tables.new_scratch_folder()
        inputs: dict[str, list[Any]] = {name: [] for name in stage.needs}
        row_files = {}
        for name, kind in stage.needs.items():
            if kind is FeatureBlock:
                blocks = tables.trickle(name, kind, video_id)
                row_files[name] = RowFile.write(scratch / name, blocks)
            else:
                inputs[name] += (record for _, record in tables.records(name, kind, [video_id]))
        return Job(self.corpus.sources[video_id], inputs, scratch=scratch, row_files=row_files)

    def _keep(self, stage: Stage, video_id: str, future: Future[Outcome]) -> None:
        try:
            outcome = future.result()
        except InputError as error:
            failure = partial(
                Entry, stage.name, stage.recipe, failed=True, problems=(error.problem,)
            )
            if error.problem.cause.is_transient:
                # An unplugged disk is no reason to throw away what was made from it.
                before = self.corpus.ledger[video_id].get(stage.name)
                self.corpus.note(video_id, failure(result=before.result if before else ""))
            else:
                self.corpus.store(video_id, failure(result=""), [])
        else:
            entry = Entry(stage.name, stage.recipe, outcome.result, problems=outcome.problems)
            self.corpus.store(video_id, entry, outcome.records)


def expect(corpus: CorpusWriter, stages: Sequence[Stage]) -> None:
    """Note what is wanted of every video, so that readers can tell which are pending."""
    corpus.manifest.recipes = {stage.name: stage.recipe for stage in stages}
    corpus.manifest.needs |= {s.name: (*s.needs, *filter(None, [s.unless])) for s in stages}


def _useful_workers(lengths: dict[str, float]) -> int:
    total = sum(lengths.values())
    # Where one video outweighs the rest, fewer workers with more threads each finish sooner.
    return min(round(total / max(lengths.values())), math.ceil(total / _VIDEO_SECONDS_PER_WORKER))


def _video_seconds_held(workers: int) -> float:
    """A commit has a fixed cost, so the more workers there are to wait for it, the larger it is."""
    return VIDEO_SECONDS_IN_MEMORY * min(max(1, workers // 4), _MOST_GROUPS_PER_COMMIT)
