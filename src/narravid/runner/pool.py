"""Local workers, each kept busy by a thread of the driver."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Self, TypeVar

from narravid.workers import Signal, Worker, available_cores

T = TypeVar("T")

# Libraries alone take less than this. Even the language identifier takes more.
_SMALL_WORKER_BYTES = 120 * 2**20


class Pool:
    """Workers that share the cores evenly. One that died or overran is replaced."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._executor = ThreadPoolExecutor(size)
        self._idle: list[Worker] = []
        self._busy: set[Worker] = set()
        self._guard = threading.Lock()
        self._is_closed = False

    def submit(
        self,
        function: Callable[[], T],
        deadline_seconds: float,
        on_signal: Callable[[Signal], None],
    ) -> Future[T]:
        def call() -> T:
            worker = self._take()
            try:
                return worker.call(function, deadline_seconds=deadline_seconds, on_signal=on_signal)
            finally:
                self._put_back(worker)

        return self._executor.submit(call)

    def resize(self, size: int) -> None:
        """Wait for what was submitted, then share the cores among this many workers."""
        self._executor.shutdown()
        self.size, self._executor = size, ThreadPoolExecutor(size)
        while len(self._idle) > size:
            self._idle.pop().close()

    def unload_models(self) -> None:
        """End the idle workers that hold much memory. The others stay, since a start is slow."""
        with self._guard:
            for worker in self._idle:
                if worker.resident_bytes > _SMALL_WORKER_BYTES:
                    worker.close()
            self._idle = [worker for worker in self._idle if worker.is_alive]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        with self._guard:
            self._is_closed = True
            for worker in (*self._idle, *self._busy):
                worker.close()
        self._executor.shutdown(cancel_futures=True)

    def _take(self) -> Worker:
        threads = max(1, available_cores() // self.size)
        with self._guard:
            if self._is_closed:
                raise RuntimeError("the pool is closed")
            if not (self._idle and (worker := self._idle.pop()).is_alive):
                worker = Worker(threads)
            worker.threads = threads
            self._busy.add(worker)
            return worker

    def _put_back(self, worker: Worker) -> None:
        with self._guard:
            self._busy.remove(worker)
            self._idle.append(worker)
