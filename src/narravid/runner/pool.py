"""Local workers, each kept busy by a thread of the driver."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Self, TypeVar

from narravid.workers import Signal, Worker, available_cores

T = TypeVar("T")


class Pool:
    """Workers that share the cores evenly. One that died or overran is replaced."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._executor = ThreadPoolExecutor(size)
        self._workers: dict[int, Worker] = {}
        self._guard = threading.Lock()
        self._is_closed = False

    def submit(
        self,
        function: Callable[[], T],
        deadline_seconds: float,
        on_signal: Callable[[Signal], None],
    ) -> Future[T]:
        return self._executor.submit(
            lambda: self._own_worker().call(
                function, deadline_seconds=deadline_seconds, on_signal=on_signal
            )
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        with self._guard:
            self._is_closed = True
            for worker in self._workers.values():
                worker.close()
        self._executor.shutdown(cancel_futures=True)

    def _own_worker(self) -> Worker:
        with self._guard:
            if self._is_closed:
                raise RuntimeError("the pool is closed")
            thread = threading.get_ident()
            if thread not in self._workers or not self._workers[thread].is_alive:
                self._workers[thread] = Worker(threads=max(1, available_cores() // self.size))
            return self._workers[thread]
