"""What a pool of workers offers, and the pool of one machine."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Protocol, Self, TypeVar

from narravid.workers import Signal, Worker, available_cores

T = TypeVar("T")


class Workers(Protocol):
    """Work comes in stages, and one is finished before the next begins."""

    @property
    def size(self) -> int:
        """How many calls run at once. On a cluster this changes as nodes come and go."""

    def begin(self, most: int, *, runs_model: bool) -> None:
        """Unload the last stage's models, and make ready for at most this many calls at once."""

    def submit(
        self,
        function: Callable[[], T],
        deadline_seconds: float,
        on_signal: Callable[[Signal], None],
        files: Sequence[Path] = (),
    ) -> Future[T]:
        """Have a worker call a function, which reads `files`.

        A cluster may call it again while a lost node is still at it, so each call must write to
        files of its own.
        """


class Pool:
    """Local workers that share the cores evenly, each kept busy by a thread.

    One that died or overran is replaced. A stage that runs a model has at most `models` of them.
    `gpus` are dealt out in turn, by their CUDA ids; None stands for the process's own.
    """

    def __init__(
        self, size: int, *, models: int = 0, cores: int = 0, gpus: Sequence[str | None] = ()
    ) -> None:
        self._most_workers, self._most_models = size, models or size
        self._cores = cores or available_cores()
        self._gpus = gpus
        self._workers: dict[int, Worker] = {}
        self._guard = threading.Lock()
        self._is_closed = self._uses_gpus = False
        self._make_seats(size)

    def begin(self, most: int, *, runs_model: bool) -> None:
        size = min(most, self._most_models if runs_model else self._most_workers)
        # Only its end makes a process give back all that it took of a GPU.
        kept = 0 if self._uses_gpus else size
        for seat, worker in self._workers.items():
            self._executor.submit(worker.unload if seat < kept else worker.close)
        self._executor.shutdown()
        self._uses_gpus = runs_model and bool(self._gpus)
        self._make_seats(size)

    def submit(
        self,
        function: Callable[[], T],
        deadline_seconds: float,
        on_signal: Callable[[Signal], None],
        files: Sequence[Path] = (),
    ) -> Future[T]:
        def call() -> T:
            seat = self._free_seats.pop()
            try:
                worker = self._worker_at(seat)
                return worker.call(function, deadline_seconds=deadline_seconds, on_signal=on_signal)
            finally:
                self._free_seats.append(seat)

        return self._executor.submit(call)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        with self._guard:
            self._is_closed = True
            for worker in self._workers.values():
                worker.close()
        self._executor.shutdown(cancel_futures=True)

    def _make_seats(self, size: int) -> None:
        self.size = size
        self._executor = ThreadPoolExecutor(size)
        self._free_seats = list(reversed(range(size)))

    def _worker_at(self, seat: int) -> Worker:
        threads = max(1, self._cores // self.size)
        with self._guard:
            if self._is_closed:
                raise RuntimeError("the pool is closed")
            if not ((worker := self._workers.get(seat)) and worker.is_alive):
                gpu = self._gpus[seat % len(self._gpus)] if self._gpus else None
                worker = self._workers[seat] = Worker(threads, gpu)
            worker.threads = threads
            return worker
