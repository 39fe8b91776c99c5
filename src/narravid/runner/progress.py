"""The progress of one stage over many videos."""

import time

from narravid.meter import Meter
from narravid.workers import Advanced, Signal


class Progress(Meter):
    """Work is measured in seconds of video, so long videos count for more."""

    def __init__(
        self, title: str, seconds: dict[str, float], *, knows_lengths: bool, is_shown: bool
    ) -> None:
        self._seconds = seconds
        self._finished_videos = 0
        self._under_way: dict[str, float] = {}
        self._waits: dict[str, str | None] = {}
        self._knows_lengths = knows_lengths
        super().__init__(title, sum(seconds.values()), "videos", is_shown=is_shown)

    def receive(self, video_id: str, signal: Signal) -> None:
        if isinstance(signal, Advanced):
            self._under_way[video_id] = min(signal.seconds, self._seconds[video_id])
        else:
            self._waits[video_id] = signal.reason
            # Loading a model says nothing about the pace.
            if not (self._finished or self._under_way):
                self._work_started = time.monotonic()

    def finish(self, video_id: str) -> None:
        self._under_way.pop(video_id, None)
        self._waits.pop(video_id, None)
        self._finished_videos += 1
        self.advance(self._seconds[video_id])

    def _done(self) -> float:
        return self._finished + sum(list(self._under_way.values()))

    def _count(self) -> str:
        return f"{self._finished_videos:,}/{len(self._seconds):,} {self._unit}"

    def _rate(self, elapsed: float) -> str:
        if self._knows_lengths:
            return f"{self._done() / elapsed:,.1f}x real time"
        return f"{self._finished_videos / elapsed:,.1f} a second"

    def _pace(self) -> str:
        # The longest says the most: a download's figures, not that another worker waits for it.
        waits = [reason for reason in list(self._waits.values()) if reason]
        return max(waits, key=len) if waits else super()._pace()
