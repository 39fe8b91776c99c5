"""Running a command, and turning what goes wrong into a message and an exit status."""

import io
import logging
import os
import sys
from collections.abc import Sequence

from cyclopts import CycloptsError

from narravid.cli import commands  # noqa: F401
from narravid.cli.app import Exit, app
from narravid.cli.tuning import tune_process
from narravid.console import messages, printable
from narravid.errors import NarravidError, UsageError


def run(arguments: Sequence[str] | None) -> int:
    if arguments is None:
        tune_process()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    logger = logging.getLogger("narravid")
    logger.handlers = [_Messages()]
    logger.setLevel(logging.DEBUG if os.environ.get("NARRAVID_DEBUG") else logging.INFO)
    try:
        outcome = app(arguments, exit_on_error=False, result_action="return_value")
        sys.stdout.flush()
    except CycloptsError:  # it has shown the error
        outcome = Exit.USAGE
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        outcome = Exit.NOTHING_DONE
    except (NarravidError, OSError) as error:
        messages.print(f"error: {printable(error)}", style="red")
        outcome = Exit.USAGE if isinstance(error, UsageError) else Exit.NOTHING_DONE
    return int(outcome or Exit.DONE)


class _Messages(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        style = "yellow" if record.levelno >= logging.WARNING else None
        messages.print(printable(record.getMessage()), style=style)
