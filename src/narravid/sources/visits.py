"""Asking sites for many things in turn: at a pace, by a deadline, and telling blocked from dead.

A site that blocks us may answer just as it does for a removed video. So no failure is believed
until the site has served something after it: the next video, or else a control. Several dead
videos in a row may be a block that has just lifted, so each of them is asked for once more.
"""

import logging
import math
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Generic, Self, TypeVar

from narravid.download_settings import YOUTUBE, SiteOptions
from narravid.errors import Cause, InputError, Problem
from narravid.sources.addresses import as_address, as_id
from narravid.sources.refusals import Refusal
from narravid.sources.sites import address_of, pause_for, site_of
from narravid.workers import Worker

log = logging.getLogger(__name__)

K = TypeVar("K")
T = TypeVar("T")

_TRIES = 3
_BACKOFF = 4
_MAX_RETRY_SECONDS = 15
_SILENT_WAIT_SECONDS = 5
_STREAK = 5
_STREAK_WITHOUT_CONTROL = 25
_CONTROLS = 3
# "Me at the zoo", there since 2005.
_YOUTUBE_CONTROL = "jNQXAC9IVRw"
# What a block can look like: a missing page, a sign-in or consent page, no captions, no results.
_DISGUISES = (Cause.DEAD, Cause.RESTRICTED, Cause.NOT_MEDIA, Cause.NO_CUES, Cause.NO_VIDEO)
_DOUBT = "nothing on this site is known to work, so it may be a block: see --control"


@dataclass
class _Failure(Generic[K]):
    key: K
    address: str
    problem: Problem


@dataclass
class _Site:
    # Addresses that have worked, the latest last.
    controls: deque[str] = field(default_factory=lambda: deque(maxlen=_CONTROLS))
    free_at: float = 0.0
    block: Problem | None = None


class Visits(Generic[T]):
    """Runs `request(address)` in a child process, one address at a time."""

    def __init__(self, request: Callable[[str], T], options: SiteOptions) -> None:
        self._request = request
        self._options = options
        self._sites: dict[str, _Site] = defaultdict(_Site)
        self._worker: Worker | None = None

    def trust(self, address: str) -> None:
        """Take an address that is known to work as a control."""
        self._sites[site_of(address)].controls.append(address)

    def trust_given_controls(self) -> None:
        if control := self._options.control:
            self.trust(address_of(as_id(control) or as_address(control) or "", self._options))
        elif self._options.address_template == YOUTUBE:
            self.trust(address_of(_YOUTUBE_CONTROL, self._options))

    def each(self, wanted: Iterable[tuple[K, str]]) -> Iterator[tuple[K, T | Problem]]:
        """Each key with its address's result, or its problem. A failure may come late.

        A site that blocks is asked no more, and all else that is wanted of it is `BLOCKED`.
        """
        streaks: dict[str, list[_Failure[K]]] = defaultdict(list)
        for key, address in wanted:
            host = site_of(address)
            site, streak = self._sites[host], streaks[host]
            outcome = site.block or self._ask(address)
            if not isinstance(outcome, Problem):
                self.trust(address)
                yield key, outcome
                yield from self._verdicts(host, streaks.pop(host))
                continue
            streak.append(_Failure(key, address, outcome))
            longest = _STREAK if site.controls else _STREAK_WITHOUT_CONTROL
            if outcome.cause is Cause.BLOCKED or len(streak) >= longest:
                yield from self._settle(host, streaks.pop(host))
        for host, streak in streaks.items():
            yield from self._settle(host, streak)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if self._worker:
            self._worker.close()

    def _settle(self, host: str, streak: list[_Failure[K]]) -> Iterator[tuple[K, T | Problem]]:
        """Judge failures after which the site has served nothing yet."""
        site, last = self._sites[host], streak[-1].problem
        is_limited = last.cause is Cause.BLOCKED
        if not site.block and not self._serves_a_control(site):
            if site.controls or is_limited:
                self._stop(host, last.message)
            elif len(streak) >= _STREAK_WITHOUT_CONTROL:
                self._stop(host, f"{len(streak)} in a row failed: {last.message}; {_DOUBT}")
        if is_limited:  # unless the site is stopped, the limit is on this one address
            streak[-1].problem = Problem(Cause.DOWNLOAD_FAILED, last.message)
        return self._verdicts(host, streak)

    def _serves_a_control(self, site: _Site) -> bool:
        for control in reversed(site.controls):  # a control can die too
            answer = self._ask(control)
            if not isinstance(answer, Problem) or answer.cause is Cause.BLOCKED:
                return not isinstance(answer, Problem)
        return False

    def _verdicts(self, host: str, streak: list[_Failure[K]]) -> Iterator[tuple[K, T | Problem]]:
        site = self._sites[host]
        for failure in streak:
            problem = failure.problem
            if site.block:
                yield failure.key, site.block
            elif not site.controls and problem.cause in _DISGUISES:
                yield failure.key, Problem(Cause.DOWNLOAD_FAILED, f"{problem.message}; {_DOUBT}")
            elif problem.cause is Cause.DEAD and len(streak) > 1:
                again = self._ask(failure.address)
                if isinstance(again, Problem) and again.cause is Cause.BLOCKED:
                    self._stop(host, again.message)
                yield failure.key, again
            else:
                yield failure.key, problem

    def _ask(self, address: str) -> T | Problem:
        host = site_of(address)
        site, pause = self._sites[host], pause_for(address, self._options)
        for tries in range(1, _TRIES + 1):
            time.sleep(max(0.0, site.free_at - time.monotonic()))
            try:
                return self._call(address)
            except Refusal as refusal:
                problem, wait = refusal.problem, refusal.wait_seconds
                # A rate limit may pass, but a bot check is not pressed.
                if problem.cause is Cause.BLOCKED and refusal.status != 429:
                    return self._stop(host, problem.message)
            finally:
                site.free_at = time.monotonic() + pause
            if not problem.cause.is_pending:
                break
            if wait is not None and wait > self._options.max_wait_seconds:
                return self._stop(host, f"it asks for a wait of {wait:,.0f} s ({problem.message})")
            if wait is None and (tries < _TRIES or problem.cause is Cause.BLOCKED):
                most = math.inf if problem.cause is Cause.BLOCKED else _MAX_RETRY_SECONDS
                wait = min(pause * _BACKOFF**tries, most, self._options.max_wait_seconds)
            if wait:
                if wait > _SILENT_WAIT_SECONDS:
                    log.info("Waiting %.0f s (%s)", wait, problem)
                site.free_at = max(site.free_at, time.monotonic() + wait)
        return problem

    def _call(self, address: str) -> T:
        if not (self._worker and self._worker.is_alive):
            self._worker = Worker(threads=1)
        deadline = self._options.download_deadline_seconds
        try:
            return self._worker.call(partial(self._request, address), deadline_seconds=deadline)
        except Refusal:
            raise
        except InputError as error:  # the worker overran or died, or captions came damaged
            raise Refusal(Cause.DOWNLOAD_FAILED, error.problem.message) from error

    def _stop(self, host: str, reason: str) -> Problem:
        site = self._sites[host]
        if not site.block:
            site.block = Problem(Cause.BLOCKED, reason)
            log.warning(
                "Stopped, since %s blocks us or cannot be reached (%s). "
                "Run the same command later to go on.",
                host,
                reason,
            )
        return site.block
