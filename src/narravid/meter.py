"""Progress on standard error: a bar in a terminal, and a line now and then in a log."""

import time
from datetime import timedelta
from typing import Self

from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from narravid.console import messages

_SECONDS_BETWEEN_LINES = 15


class Meter:
    """Counts things of one kind, such as "steps". `done` of them are left from an earlier run."""

    def __init__(
        self, title: str, total: float, unit: str, *, is_shown: bool, done: float = 0
    ) -> None:
        self.note = ""
        self._title = title
        self._total = total
        self._unit = unit
        self._finished = self._inherited = done
        self._started = self._work_started = self._last_line = time.monotonic()
        self._is_shown = is_shown
        self._live = Live(console=messages, get_renderable=self._bar, transient=True)

    def __enter__(self) -> Self:
        if self._is_shown and messages.is_terminal:
            self._live.start(refresh=True)
        return self

    def __exit__(self, error_type: object, *details: object) -> None:
        self._live.stop()
        if self._is_shown and error_type is None:
            elapsed = time.monotonic() - self._started
            messages.print(f"{self._title}: {self._count()} in {elapsed:.1f} s")

    def advance(self, amount: float = 1) -> None:
        self._finished += amount
        self.tick()

    def tick(self) -> None:
        is_due = time.monotonic() - self._last_line > _SECONDS_BETWEEN_LINES
        if self._is_shown and not messages.is_terminal and is_due:
            self._last_line = time.monotonic()
            messages.print(f"{self._title}: {self._done() / self._total:.0%}, {self._pace()}")

    def _done(self) -> float:
        return self._finished

    def _count(self) -> str:
        return f"{self._finished:,.0f}/{self._total:,.0f} {self._unit}"

    def _rate(self, elapsed: float) -> str:
        return f"{(self._finished - self._inherited) / elapsed:,.1f} a second"

    def _pace(self) -> str:
        if not (fresh := self._done() - self._inherited):
            return self._count()
        elapsed = max(time.monotonic() - self._work_started, 1e-3)
        left = timedelta(seconds=round(max(0, self._total - self._done()) * elapsed / fresh))
        parts = [self._count(), self._rate(elapsed), f"{left} left", self.note]
        return ", ".join(filter(None, parts))

    def _bar(self) -> Table:
        row = Table.grid(padding=(0, 1))
        bar = ProgressBar(self._total, self._done(), width=20)
        row.add_row(self._title, bar, Text(self._pace(), no_wrap=True))
        return row
