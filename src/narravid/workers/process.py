"""The parent's side of a worker.

`multiprocessing` is not used: its spawn method runs the user's script again unless the script
has a main guard, and Lance does not survive a fork.
"""

import logging
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import IO, Any, Self, TypeVar, cast

from narravid.errors import Cause, InputError
from narravid.workers.signals import Advanced, Signal, Waiting, send
from narravid.workers.unloading import forget_models

T = TypeVar("T")

# Ctrl-C reaches the whole process group, but only the parent should act on it.
_BOOT = (
    "import signal; signal.signal(signal.SIGINT, signal.SIG_IGN);"
    "from narravid.workers.child import serve; serve()"
)
_THREADS = "NARRAVID_THREADS"
# Libraries alone take less than the first. Even the language identifier takes more.
_BYTES_WITHOUT_A_MODEL = 120 * 2**20
_MOST_BYTES_LEFT_BEHIND = 350 * 2**20
_SECONDS_TO_UNLOAD = 10


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def thread_count() -> int:
    """How many threads this process may keep busy: its share of the cores, if it is a worker."""
    return int(os.environ.get(_THREADS) or available_cores())


def _with_threads(threads: int, function: Callable[[], T]) -> T:
    os.environ.update(_thread_limits(threads))
    return function()


def _thread_limits(threads: int) -> dict[str, str]:
    return dict.fromkeys([_THREADS, "OMP_NUM_THREADS"], str(threads))


class Worker:
    """A child process that runs one call at a time and keeps its loaded models between calls.

    `threads` may change between calls. A model keeps the number that it was loaded with.
    With a `gpu`, by its CUDA id, it sees no other.
    """

    def __init__(self, threads: int, gpu: str | None = None) -> None:
        self.threads = threads
        environment = os.environ | {
            **_thread_limits(threads),
            "OPENBLAS_NUM_THREADS": "1",
            "TOKENIZERS_PARALLELISM": "false",
            "PYTHONPATH": os.pathsep.join(sys.path),
            **({"CUDA_VISIBLE_DEVICES": gpu} if gpu else {}),
        }
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-c", _BOOT],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
        )
        self._requests = cast(IO[bytes], self._process.stdin)
        self._messages: queue.SimpleQueue[Any] = queue.SimpleQueue()
        threading.Thread(target=self._receive, daemon=True).start()

    @property
    def is_alive(self) -> bool:
        return self._process.poll() is None

    @property
    def resident_bytes(self) -> int:
        import psutil  # workers import this module too, and have no use for it

        return psutil.Process(self._process.pid).memory_info().rss if self.is_alive else 0

    def call(
        self,
        function: Callable[[], T],
        *,
        deadline_seconds: float | None = None,
        on_signal: Callable[[Signal], None] = send,
    ) -> T:
        """Return `function()` from the child, or raise what it raised.

        A child that dies or overruns the deadline raises `InputError`, and is of no more use.
        """
        with suppress(BrokenPipeError):  # the child's death is noticed below
            pickle.dump(partial(_with_threads, self.threads, function), self._requests)
            self._requests.flush()
        clock_started: float | None = time.monotonic()
        while True:
            timeout = None
            if deadline_seconds is not None and clock_started is not None:
                timeout = max(0.0, clock_started + deadline_seconds - time.monotonic())
            try:
                message = self._messages.get(timeout=timeout)
            except queue.Empty:
                self.close()
                raise InputError(
                    Cause.TIMED_OUT, f"not finished after {deadline_seconds:.0f} s"
                ) from None
            match message:
                case Advanced():
                    on_signal(message)
                case Waiting(reason):
                    clock_started = None if reason else time.monotonic()
                    on_signal(message)
                case ("log", name, level, text):
                    logging.getLogger(name).log(level, "%s", text)
                case ("returned", result):
                    return cast(T, result)
                case ("raised", error):
                    raise error
                case None:
                    raise InputError(Cause.CRASHED, f"the worker died ({self._manner_of_death()})")

    def unload(self) -> None:
        """Drop the loaded models. The child ends if that leaves it large, as after PyTorch."""
        if self.resident_bytes > _BYTES_WITHOUT_A_MODEL:
            with suppress(InputError):
                self.call(forget_models, deadline_seconds=_SECONDS_TO_UNLOAD)
            if self.resident_bytes > _MOST_BYTES_LEFT_BEHIND:
                self.close()

    def close(self) -> None:
        self._process.kill()
        self._process.wait()
        with suppress(BrokenPipeError):
            self._requests.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _receive(self) -> None:
        try:
            replies = cast(IO[bytes], self._process.stdout)
            with replies, suppress(EOFError, pickle.UnpicklingError):
                while True:
                    self._messages.put(pickle.load(replies))
        finally:
            self._messages.put(None)

    def _manner_of_death(self) -> str:
        self.close()
        status = self._process.returncode
        return f"exit status {status}" if status >= 0 else signal.strsignal(-status) or "a signal"
