"""The command line. Each command parses, makes one library call, and shows the result."""

import atexit
import gc
import signal
import sys
import threading
from collections.abc import Sequence
from typing import NoReturn


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    # Python's last collection would spend 0.4 s on the libraries' objects.
    atexit.register(gc.freeze)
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
        # Imports take long enough to be interrupted.
        from narravid.cli.running import run

        status = run(arguments)
    except BaseException as error:
        # A library that is interrupted as it loads may raise an error of its own instead.
        if not (was_interrupted or isinstance(error, KeyboardInterrupt)):
            raise
        print("Interrupted. Run the same command to continue.", file=sys.stderr)
        status = 128 + signal.SIGINT
    finally:
        if heeds_ctrl_c:
            signal.signal(signal.SIGINT, signal.default_int_handler)
    sys.exit(status)
