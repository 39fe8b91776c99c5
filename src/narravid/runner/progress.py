"""Progress on standard error: a bar in a terminal, and a line now and then in a log."""

import time
from datetime import timedelta
from typing import Self

from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from narravid.console import messages
from narravid.workers import Advanced, Signal

_SECONDS_BETWEEN_LINES = 15


class Progress:
    """One stage's progress. Work is measured in seconds of video, so long videos count for more."""

    def __init__(
        self, title: str, seconds: dict[str, float], *, knows_lengths: bool, is_shown: bool
    ) -> None:
        self._title = title
        self._seconds = seconds
        self._total = sum(seconds.values())
        self._finished_videos = 0
        self._finished_seconds = 0.0
        self._under_way: dict[str, float] = {}
        self._waits: dict[str, str | None] = {}
        self._started = self._work_started = self._last_line = time.monotonic()
        self._knows_lengths = knows_lengths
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

    def receive(self, video_id: str, signal: Signal) -> None:
        if isinstance(signal, Advanced):
            self._under_way[video_id] = min(signal.seconds, self._seconds[video_id])
        else:
            self._waits[video_id] = signal.reason
            if not self._done():  # loading a model says nothing about the pace
                self._work_started = time.monotonic()

    def finish(self, video_id: str) -> None:
        self._under_way.pop(video_id, None)
        self._waits.pop(video_id, None)
        self._finished_videos += 1
        self._finished_seconds += self._seconds[video_id]

    def tick(self) -> None:
        is_due = time.monotonic() - self._last_line > _SECONDS_BETWEEN_LINES
        if self._is_shown and not messages.is_terminal and is_due:
            self._last_line = time.monotonic()
            messages.print(f"{self._title}: {self._done() / self._total:.0%}, {self._pace()}")

    def _done(self) -> float:
        return self._finished_seconds + sum(list(self._under_way.values()))

    def _count(self) -> str:
        return f"{self._finished_videos:,}/{len(self._seconds):,} videos"

    def _pace(self) -> str:
        if waits := [reason for reason in list(self._waits.values()) if reason]:
            # The longest says the most: a download's figures, not that another worker waits for it.
            return max(waits, key=len)
        if not (done := self._done()):
            return self._count()
        elapsed = max(time.monotonic() - self._work_started, 1e-3)
        left = timedelta(seconds=round((self._total - done) * elapsed / done))
        if self._knows_lengths:
            rate = f"{done / elapsed:,.1f}x real time"
        else:
            rate = f"{self._finished_videos / elapsed:,.1f} a second"
        return f"{self._count()}, {rate}, {left} left"

    def _bar(self) -> Table:
        row = Table.grid(padding=(0, 1))
        bar = ProgressBar(self._total, self._done(), width=20)
        row.add_row(self._title, bar, Text(self._pace(), no_wrap=True))
        return row
