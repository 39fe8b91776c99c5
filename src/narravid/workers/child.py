"""The child's side of a worker: calls come on standard input, replies go on standard output."""

import logging
import os
import pickle
import queue
import sys
import threading
import traceback
from collections.abc import Callable
from typing import IO

from narravid.errors import Cause, InputError, NarravidError
from narravid.workers import signals

log = logging.getLogger(__name__)


def serve() -> None:
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    # Whatever a library prints must not land among the replies.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    one_at_a_time = threading.Lock()

    def reply(message: object) -> None:
        with one_at_a_time:
            try:
                pickle.dump(message, replies, protocol=pickle.HIGHEST_PROTOCOL)
                replies.flush()
            except BrokenPipeError:
                os._exit(0)

    signals.listeners.append(reply)
    relay_logs(lambda *record: reply(("log", *record)))

    calls: queue.SimpleQueue[Callable[[], object]] = queue.SimpleQueue()
    threading.Thread(target=_receive, args=(sys.stdin.buffer, calls), daemon=True).start()
    while True:
        reply(_outcome(calls.get()))


def _receive(requests: IO[bytes], calls: "queue.SimpleQueue[Callable[[], object]]") -> None:
    # The pipe closes when the parent dies, even by SIGKILL, so no worker outlives its build.
    try:
        while True:
            calls.put(pickle.load(requests))
    except (EOFError, pickle.UnpicklingError):
        os._exit(0)
    except Exception:
        traceback.print_exc()
        os._exit(1)


def _outcome(call: Callable[[], object]) -> tuple[str, object]:
    try:
        return "returned", call()
    except NarravidError as error:
        return "raised", error
    except Exception as error:
        log.debug("%s", traceback.format_exc())
        return "raised", InputError(Cause.CRASHED, f"{type(error).__name__}: {error}")


def relay_logs(send: Callable[[str, int, str], None]) -> None:
    """Hand over each of narravid's messages: its logger's name, its level and its text."""

    class Relay(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            send(record.name, record.levelno, record.getMessage())

    logger = logging.getLogger("narravid")
    logger.setLevel(logging.DEBUG)
    logger.addHandler(Relay())
    logger.propagate = False  # OpenVINO gives the root logger a handler, which would print it all
