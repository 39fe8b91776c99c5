"""The driver's side of a cluster's workers. One thread hands out calls as workers come free."""

import logging
import pickle
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, Self, TypeVar

from ray.exceptions import RayError

from narravid.errors import Cause, InputError, NarravidError
from narravid.models.hardware import Hardware
from narravid.runner.cluster.crew import Crew, on_node
from narravid.runner.cluster.members import Member
from narravid.runner.cluster.node import Call, Failure, News, Shift, is_readable
from narravid.workers import Signal

T = TypeVar("T")

# A video that takes down every node that it meets must not do so for ever.
_MOST_LOSSES = 5


@dataclass
class _Task:
    call: Call
    on_signal: Callable[[Signal], None]
    future: Future[Any]
    losses: int = 0
    has_crashed: bool = False


class ClusterPool:
    """`Workers` on the cluster that is `connected`. Nothing is taken before the first stage."""

    def __init__(self, scratch: Path, most_cores: int, wish: Hardware) -> None:
        self._events: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self._crew = Crew(
            scratch,
            most_cores,
            wish,
            later=self._events.put,
            on_joined=self._give_shift,
            on_news=self._take_news,
            on_lost=self._take_back,
        )
        self._thread = threading.Thread(target=self._dispatch, daemon=True)
        self._numbers = count()
        self._stage = Shift(0, workers=0, runs_model=False)
        self._staffed: Future[None] = Future()
        self._seats = 0
        # A member for each of its idle workers. Lost ones are skipped as they come up.
        self._free: deque[Member] = deque()
        self._waiting: deque[_Task] = deque()
        self._running: dict[Member, dict[int, _Task]] = defaultdict(dict)
        self._failure: BaseException | None = None

    @property
    def size(self) -> int:
        return max(1, self._seats)

    def begin(self, most: int, *, runs_model: bool) -> None:
        staffed: Future[None] = Future()
        stage = Shift(next(self._numbers), most, runs_model)
        self._events.put(partial(self._begin, stage, staffed))
        if not self._thread.is_alive():
            self._thread.start()
        staffed.result()

    def submit(
        self,
        function: Callable[[], T],
        deadline_seconds: float,
        on_signal: Callable[[Signal], None],
        files: Sequence[Path] = (),
    ) -> Future[T]:
        call = Call(next(self._numbers), pickle.dumps(function), deadline_seconds, files)
        task = _Task(call, on_signal, Future())
        self._events.put(partial(self._waiting.append, task))
        return task.future

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._events.put(None)
        if self._thread.is_alive():
            self._thread.join()
        self._crew.dismiss()

    def _dispatch(self) -> None:
        next_tick = time.monotonic()
        while True:
            try:
                with suppress(Empty):
                    event = self._events.get(timeout=max(0, next_tick - time.monotonic()))
                    if event is None:
                        return
                    event()
                if time.monotonic() >= next_tick:
                    next_tick = time.monotonic() + 1
                    self._crew.tick()
                self._hand_out()
            except RayError as error:
                self._failure = self._failure or NarravidError(f"the Ray cluster failed: {error}")
            except Exception as error:
                self._failure = self._failure or error
            if self._failure:
                self._fail_all(self._failure)

    def _begin(self, stage: Shift, staffed: Future[None]) -> None:
        self._stage, self._staffed, self._seats = stage, staffed, 0
        self._free.clear()
        for member in self._crew.members:
            member.shift = None
        self._give_shifts()

    def _give_shifts(self) -> None:
        for member in sorted(self._crew.members, key=lambda member: -member.gpus):
            if member.is_fit and not member.shift:
                self._give_shift(member)

    def _give_shift(self, member: Member) -> None:
        room = member.models if self._stage.runs_model else member.cores
        if workers := min(room, self._stage.workers - self._seats):
            member.shift = replace(self._stage, workers=workers)
            self._seats += workers
            self._free += [member] * workers
            if not self._staffed.done():
                self._staffed.set_result(None)

    def _hand_out(self) -> None:
        calls: dict[Member, list[Call]] = defaultdict(list)
        while self._waiting and self._free and not self._failure:
            if (member := self._free.popleft()) in self._crew.members:
                task = self._waiting.popleft()
                self._running[member][task.call.number] = task
                calls[member].append(task.call)
        for member, batch in calls.items():
            self._crew.ask(member, member.actor.start.remote(batch, member.shift))

    def _take_news(self, member: Member, news: News) -> None:
        tasks = self._running[member]
        for name, level, text in news.logs:
            logging.getLogger(name).log(level, "%s", text)
        for (number, _), signal in news.signals.items():
            tasks[number].on_signal(signal)
        for number, result in news.results.items():
            if isinstance(result, Failure):
                self._judge(member, tasks[number], result)
            else:
                tasks[number].future.set_result(pickle.loads(result))
            del tasks[number]
            self._free.append(member)

    def _judge(self, member: Member, task: _Task, failure: Failure) -> None:
        """Fail the video, unless the node may be at fault."""
        error = failure.error
        if not isinstance(error, InputError):
            raise on_node(member, error)
        if unseen := next(filter(is_readable, failure.unreadable), None):
            raise NarravidError(
                f"the node {member.name} cannot read {unseen}: videos must be on a file system "
                "that every node has, at the same path"
            )
        if error.problem.cause is Cause.CRASHED and not task.has_crashed:
            # A node that is being shut down may lose its workers before its actor.
            task.has_crashed = True
            self._waiting.appendleft(task)
        else:
            task.future.set_exception(error)

    def _take_back(self, member: Member) -> None:
        for task in self._running.pop(member, {}).values():
            task.losses += 1
            if task.losses < _MOST_LOSSES:
                self._waiting.appendleft(task)
            else:
                message = f"{task.losses} nodes in turn were lost while they worked on it"
                task.future.set_exception(InputError(Cause.CRASHED, message))
        if member.shift:
            self._seats -= member.shift.workers
            self._give_shifts()

    def _fail_all(self, error: BaseException) -> None:
        running = [task for tasks in self._running.values() for task in tasks.values()]
        for future in [self._staffed, *(task.future for task in [*self._waiting, *running])]:
            if not future.done():
                future.set_exception(error)
        self._waiting.clear()
        self._running.clear()
