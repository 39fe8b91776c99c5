"""Bringing every video up to date, one stage after another."""

import math
import shutil
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any

from narravid.corpus import CorpusWriter
from narravid.errors import InputError
from narravid.ledger import MEDIA, Entry
from narravid.records import FeatureBlock, Media
from narravid.runner.backlog import (
    LONG_VIDEO_SECONDS,
    VIDEO_SECONDS_IN_MEMORY,
    in_groups,
    pending_videos,
)
from narravid.runner.pool import Pool
from narravid.runner.progress import Progress
from narravid.runner.shortcut import run_here
from narravid.runner.spool import RowFile
from narravid.runner.stage import Job, Outcome, Stage, perform

_SECONDS_BETWEEN_COMMITS = 10
_VIDEO_SECONDS_PER_DEADLINE = 6
# Less video than this is done before another worker would have started.
_VIDEO_SECONDS_PER_WORKER = 60
# Stands in for the length of a video that has not been opened yet.
_BYTES_PER_SECOND = 1e6
# For more than this, reading the whole table is quicker.
_MOST_VIDEOS_LOOKED_UP = 10_000


@dataclass(frozen=True)
class Runner:
    corpus: CorpusWriter
    max_workers: int
    deadline_seconds: float
    shows_progress: bool

    def run(self, stages: Sequence[Stage]) -> None:
        """Run stages that are `expect`ed. Only one stage's models are in memory at a time."""
        with self.corpus.tables.scratch_space(), Pool(self.max_workers) as pool:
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
            wanted = video_ids if len(video_ids) <= _MOST_VIDEOS_LOOKED_UP else None
            media = self.corpus.tables.records(MEDIA, Media, wanted)
            known = {id: record.shape.duration for id, record in media}
        lengths = {id: max(1.0, known.get(id, 0.0)) for id in video_ids}
        return dict(sorted(lengths.items(), key=lambda item: -item[1]))

    def _run_stage(self, stage: Stage, lengths: dict[str, float], pool: Pool) -> None:
        useful = _useful_workers(lengths)
        pool.resize(min(self.max_workers, stage.max_workers or useful, useful))
        jobs = self._jobs(stage, lengths)
        running: dict[Future[Outcome], Job] = {}
        last_commit, uncommitted = time.monotonic(), 0.0
        progress = Progress(
            stage.title, lengths, knows_lengths=stage.name != MEDIA, is_shown=self.shows_progress
        )
        with progress:
            while True:
                for job in islice(jobs, 2 * pool.size - len(running)):
                    id = job.source.id
                    allowance = 1 + lengths[id] / _VIDEO_SECONDS_PER_DEADLINE
                    future = pool.submit(
                        partial(perform, stage.run, job),
                        self.deadline_seconds * allowance,
                        partial(progress.receive, id),
                    )
                    running[future] = job
                if not running:
                    pool.unload_models()
                    self.corpus.commit()
                    return
                try:
                    finished, _ = wait(running, timeout=1, return_when=FIRST_COMPLETED)
                except KeyboardInterrupt:
                    # Only here is it certain that no change is half made.
                    self.corpus.commit()
                    raise
                for future in finished:
                    job = running.pop(future)
                    self._keep(stage, job.source.id, future)
                    progress.finish(job.source.id)
                    uncommitted += lengths[job.source.id]
                    if job.scratch:
                        self.corpus.commit()
                        shutil.rmtree(job.scratch)
                is_due = time.monotonic() - last_commit > _SECONDS_BETWEEN_COMMITS
                if uncommitted and (is_due or uncommitted > VIDEO_SECONDS_IN_MEMORY):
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
