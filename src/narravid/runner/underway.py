"""Waiting for many calls, at a cost that does not grow with their number."""

from concurrent.futures import Future
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Generic, TypeVar

K = TypeVar("K")
T = TypeVar("T")


class Underway(Generic[K, T]):
    """Calls whose results have not been taken yet, each with what it is about."""

    def __init__(self) -> None:
        self._count = 0
        self._finished: SimpleQueue[tuple[K, Future[T]]] = SimpleQueue()

    def __len__(self) -> int:
        return self._count

    def add(self, subject: K, future: Future[T]) -> None:
        self._count += 1
        future.add_done_callback(lambda done: self._finished.put((subject, done)))

    def take_finished(self, timeout: float) -> list[tuple[K, Future[T]]]:
        """All that are finished, after waiting at most this long for the first."""
        taken = []
        with suppress(Empty):
            taken.append(self._finished.get(timeout=timeout))
            taken += [self._finished.get() for _ in range(self._finished.qsize())]
        self._count -= len(taken)
        return taken
