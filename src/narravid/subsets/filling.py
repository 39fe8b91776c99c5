"""Working down the draw until the goal is met, downloading one video while others transcode."""

import shutil
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path

from narravid.digests import digest
from narravid.download_settings import SiteOptions
from narravid.errors import Cause, InputError, Problem
from narravid.files import writing
from narravid.meter import Meter
from narravid.runner.pool import Workers
from narravid.runner.underway import Underway
from narravid.sources.addresses import without_credentials
from narravid.sources.downloading import Download
from narravid.sources.sites import address_of
from narravid.sources.visits import Visits
from narravid.subsets.drawing import Candidate, Draw
from narravid.subsets.folder import Outcome, SubsetFolder
from narravid.subsets.preparing import Prepared, prepare
from narravid.subsets.settings import SubsetOptions, Target

# HowTo100M's mean, for videos that a block keeps us from measuring.
_USUAL_SECONDS = 390


class Quota:
    """A goal in videos or in seconds."""

    def __init__(self, count: int | None, hours: float | None, fps: float) -> None:
        self.count = count
        self.total = count or 3600 * (hours or 0)
        self.usual = 1 if count else _USUAL_SECONDS
        self._fps = fps

    def worth(self, outcome: Outcome) -> float:
        if isinstance(outcome, Problem):
            return 0
        return 1 if self.count else outcome.frames / self._fps


class Filler:
    """Leaves in `outcomes` a start of the draw that meets the quota, if any does.

    A video is begun only while those under way seem too few, so little is done in vain.
    """

    def __init__(
        self,
        folder: SubsetFolder,
        quota: Quota,
        target: Target,
        options: SubsetOptions,
        site: SiteOptions,
    ) -> None:
        self.outcomes: dict[Candidate, Outcome] = {}
        self.written: set[str] = set()
        self._folder, self._quota, self._target = folder, quota, target
        self._options, self._site = options, site
        self._running: Underway[Candidate, tuple[Prepared, Path]] = Underway()
        self._kept = self._blocked = 0
        self._amount = 0.0

    def fill(self, draw: Draw, pool: Workers, downloads: Visits[Download], meter: Meter) -> None:
        self._pool, self._downloads, self._meter = pool, downloads, meter
        for candidate, fetched in downloads.each(self._to_download(draw)):
            if isinstance(fetched, Problem):
                self._fail(candidate, fetched)
            else:
                self._begin(candidate, fetched.move_to(self._bench(candidate), "source"))
        while self._running:
            self._finish_some()

    def _to_download(self, draw: Draw) -> Iterator[tuple[Candidate, str]]:
        """Each further video that is needed. Those that need no download are seen to here."""
        rest = iter(draw)
        # A count needs all of these, and with the largest first no worker is left running alone.
        first = sorted(islice(rest, self._quota.count or 0), key=_size, reverse=True)
        for candidate in chain(first, rest):
            self._finish_some(timeout=0)
            while self._running and (len(self._running) > self._pool.size or self._seems_met()):
                self._finish_some()
            if self._seems_met():
                return
            if earlier := self._earlier_outcome(candidate):
                self._count(candidate, earlier)
            elif candidate.file:
                self._begin(candidate, Path(candidate.file.path))
            else:
                yield candidate, address_of(candidate.name, self._site)

    def _seems_met(self) -> bool:
        """Blocked videos hold their places, since they may well be alive."""
        mean = self._amount / self._kept if self._kept else self._quota.usual
        running = len(self._running) if self._kept or self._quota.count else 0
        return self._amount + mean * (running + self._blocked) >= self._quota.total

    def _earlier_outcome(self, candidate: Candidate) -> Outcome | None:
        outcome = self._folder.recall(candidate.id, origin := self._origin(candidate))
        if not isinstance(outcome, Prepared):
            failure = self._folder.recall(candidate.id, self._place(candidate))
            return None if self._options.retry_failed else failure
        if not candidate.file:
            self._downloads.trust(address_of(candidate.name, self._site))
        if shortfall := outcome.shortfall(self._target):
            return shortfall
        return outcome if self._folder.has_video(candidate.id, origin, outcome) else None

    def _place(self, candidate: Candidate) -> str:
        """What a failure depends on: an id that is dead on one site may be alive on another."""
        if file := candidate.file:
            return digest(file.size, file.modified_ns)
        return digest(without_credentials(address_of(candidate.name, self._site)))

    def _origin(self, candidate: Candidate) -> str:
        """What a transcoded video depends on."""
        target = self._target
        content = self._place(candidate) if candidate.file else without_credentials(candidate.name)
        return digest(
            content, target.largest_side, target.fps, target.crf, target.sound, target.compact
        )

    def _begin(self, candidate: Candidate, source: Path) -> None:
        work = partial(prepare, source, self._bench(candidate), self._target)
        future = self._pool.submit(work, self._options.deadline_seconds, lambda _: None, [source])
        self._running.add(candidate, future)

    def _finish_some(self, timeout: float = 1) -> None:
        for candidate, future in self._running.take_finished(timeout):
            try:
                self._keep(candidate, *future.result())
            except InputError as error:
                self._fail(candidate, error.problem)
            # A lost node's worker may still be writing there.
            shutil.rmtree(self._bench(candidate), ignore_errors=True)
        self._meter.tick()

    def _keep(self, candidate: Candidate, prepared: Prepared, draft: Path) -> None:
        id, origin = candidate.id, self._origin(candidate)
        self._folder.forget(id, self._place(candidate))
        if not (shortfall := prepared.shortfall(self._target)):
            self._folder.admit(id, origin, draft)
            self.written.add(id)
        self._folder.note(id, origin, prepared)
        self._count(candidate, shortfall or prepared)

    def _fail(self, candidate: Candidate, problem: Problem) -> None:
        self._folder.forget(candidate.id, place := self._place(candidate))
        if not is_pending(problem):
            self._folder.note(candidate.id, place, problem)
        self._count(candidate, problem)

    def _count(self, candidate: Candidate, outcome: Outcome) -> None:
        self.outcomes[candidate] = outcome
        if isinstance(outcome, Problem):
            self._blocked += outcome.cause is Cause.BLOCKED
            return
        worth = self._quota.worth(outcome)
        self._meter.advance(max(0, min(worth, self._quota.total - self._amount)))
        self._kept += 1
        self._amount += worth

    def _bench(self, candidate: Candidate) -> Path:
        """The folder for a video's download and drafts."""
        with writing(folder := self._folder.scratch / str(candidate.position)):
            folder.mkdir(exist_ok=True)
        return folder


def is_pending(problem: Problem) -> bool:
    """Whether the next run tries the video again."""
    return problem.cause.is_pending or problem.cause.is_transient


def _size(candidate: Candidate) -> int:
    return candidate.file.size if candidate.file else 0
