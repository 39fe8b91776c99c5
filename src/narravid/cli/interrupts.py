"""Telling Ctrl-C from a fault."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def noticing_ctrl_c() -> Iterator[None]:
    """Any error after Ctrl-C becomes `KeyboardInterrupt`.

    A library that is interrupted as it loads may raise an error of its own instead.
    """
    was_interrupted = False

    def interrupt(*_: object) -> None:
        nonlocal was_interrupted
        was_interrupted = True
        raise KeyboardInterrupt

    heeds_ctrl_c = (
        threading.current_thread() is threading.main_thread()
        and signal.getsignal(signal.SIGINT) is signal.default_int_handler
    )
    if heeds_ctrl_c:
        signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    except BaseException as error:
        if was_interrupted:
            raise KeyboardInterrupt from error
        raise
    finally:
        if heeds_ctrl_c:
            signal.signal(signal.SIGINT, signal.default_int_handler)
