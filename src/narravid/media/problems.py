"""Tell the caller about faults that do not stop the reading."""

from collections.abc import Callable
from pathlib import Path

from narravid.errors import Cause, InputError, Problem
from narravid.media.integrity import is_cut_short

Report = Callable[[Problem], None]

SPOILING = (Cause.TRUNCATED, Cause.DAMAGED)


class Damage:
    """Reports the first damaged spot of a reading; there are often thousands after it."""

    def __init__(self, report: Report, part: str) -> None:
        self._report = report
        self._part = part
        self._is_reported = False

    def at(self, seconds: float) -> None:
        if not self._is_reported:
            self._is_reported = True
            message = f"the {self._part} is damaged at {max(seconds, 0):.1f} s; the rest was read"
            self._report(Problem(Cause.DAMAGED, message))


# For a reading whose damage another reading reports.
UNREPORTED = Damage(lambda problem: None, "file")


def refuse_damage(problem: Problem) -> None:
    """A `Report` for footage that must be whole: a trainer takes a frozen stretch for real."""
    if problem.cause in SPOILING:
        raise InputError(problem.cause, problem.message.partition(";")[0])


def damage_in(path: Path, report: Report, part: str) -> Damage:
    """A cut file ends in a broken packet; that is reported as the cut, not again as damage."""
    return UNREPORTED if is_cut_short(path) else Damage(report, part)
