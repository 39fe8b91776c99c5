"""The actor on a node: a local pool that takes its calls from the driver.

Calls run in child processes, as they do without Ray. So a decoder that hangs or crashes costs one
worker and fails its video, while the loss of the actor is never a video's fault.
"""

import os
import pickle
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import narravid
from narravid.digests import digest, file_digest
from narravid.errors import InputError, NarravidError
from narravid.models.hardware import Hardware, choose_hardware, default_workers
from narravid.runner.pool import Pool
from narravid.workers import Signal, Worker
from narravid.workers.child import relay_logs

_SECONDS_BETWEEN_NEWS = 1


@dataclass(frozen=True)
class Shift:
    """A node's part in one stage. Each stage has a new `number`."""

    number: int
    workers: int
    runs_model: bool


@dataclass(frozen=True)
class Call:
    """The function and its result stay pickled here, so the actor imports none of the stages."""

    number: int
    function: bytes
    deadline_seconds: float
    files: Sequence[Path]


@dataclass(frozen=True)
class Failure:
    error: BaseException
    # Those of the call's files that the node cannot open.
    unreadable: Sequence[Path] = ()


@dataclass
class News:
    """What happened since the driver last asked, by the calls' numbers."""

    logs: list[tuple[str, int, str]] = field(default_factory=list)
    # Only the latest of each kind.
    signals: dict[tuple[int, type], Signal] = field(default_factory=dict)
    results: dict[int, bytes | Failure] = field(default_factory=dict)


class Node:
    def __init__(self, cores: int) -> None:
        import ray  # the workers import this module too

        # Ray leaves all GPUs visible to an actor that asked for none.
        self._cores, self._gpus = cores, [str(gpu) for gpu in ray.get_gpu_ids()]
        os.environ["CUDA_VISIBLE_DEVICES"] = ",".join(self._gpus)
        self._pool = Pool(cores, cores=cores, gpus=self._gpus)
        self._shift: Shift | None = None
        self._changing_shift = threading.Lock()
        self._news = News()
        self._news_changed = threading.Condition()
        relay_logs(self._note_log)

    def inspect(self, folder: Path) -> tuple[str, bool]:
        """The node's code, and whether it may write to one of the driver's folders.

        Every version must answer this alike, or it could not be told from ours.
        """
        return code_digest(), os.access(folder, os.W_OK)

    def room_for_models(self, wish: Hardware) -> int:
        """How many workers may each hold a stage's models."""
        if not self._gpus:
            return default_workers(Hardware(), self._cores)
        with Worker(threads=1) as worker:  # PyTorch would stay in the actor for good
            return worker.call(partial(_room_for_models, wish, self._cores, len(self._gpus)))

    def start(self, calls: list[Call], shift: Shift) -> None:
        with self._changing_shift:
            if shift != self._shift:
                self._pool.begin(shift.workers, runs_model=shift.runs_model)
                self._shift = shift
        for call in calls:
            on_signal = partial(self._note_signal, call.number)
            future = self._pool.submit(partial(_attempt, call), call.deadline_seconds, on_signal)
            future.add_done_callback(partial(self._note_result, call.number))

    def news(self) -> News:
        """Returns once a call has finished, or after a second, which shows the node to be alive."""
        with self._news_changed:
            self._news_changed.wait_for(lambda: self._news.results, _SECONDS_BETWEEN_NEWS)
            news, self._news = self._news, News()
        return news

    def _note_log(self, name: str, level: int, text: str) -> None:
        with self._news_changed:
            self._news.logs.append((name, level, text))

    def _note_signal(self, number: int, signal: Signal) -> None:
        with self._news_changed:
            self._news.signals[number, type(signal)] = signal

    def _note_result(self, number: int, future: Future[bytes | Failure]) -> None:
        error = future.exception()
        with self._news_changed:
            self._news.results[number] = Failure(error) if error else future.result()
            self._news_changed.notify()


def code_digest() -> str:
    """A version number would not tell two commits apart."""
    files = sorted(Path(narravid.__file__).parent.rglob("*.py"))
    return digest([file_digest(file) for file in files])


def is_readable(path: Path) -> bool:
    return os.access(path, os.R_OK)


def _room_for_models(wish: Hardware, cores: int, gpus: int) -> int:
    return default_workers(choose_hardware(wish.device, wish.precision), cores, gpus)


def _attempt(call: Call) -> bytes | Failure:
    """This runs in a worker."""
    try:
        return pickle.dumps(pickle.loads(call.function)())
    except ImportError as error:
        raise NarravidError(f"narravid is not fully installed: {error}") from error
    except InputError as error:
        return Failure(error, [file for file in call.files if not is_readable(file)])
