"""How work in a child process tells its parent that it is getting on."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Advanced:
    """The work has reached this time in its video."""

    seconds: float


@dataclass(frozen=True, slots=True)
class Waiting:
    """The work is held up by something that is not its video's fault; None ends the wait."""

    reason: str | None


Signal = Advanced | Waiting

listeners: list[Callable[[Signal], None]] = []


def send(signal: Signal) -> None:
    for listener in listeners:
        listener(signal)


def advance(seconds: float) -> None:
    send(Advanced(seconds))


@contextmanager
def waiting(reason: str) -> Iterator[None]:
    """Stop the deadline's clock for the block, as while a model downloads."""
    send(Waiting(reason))
    try:
        yield
    finally:
        send(Waiting(None))
