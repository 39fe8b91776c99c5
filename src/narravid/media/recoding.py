"""Decode a video once, and hand each frame to all the files that show it."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np

from narravid.media.cadence import Cadence
from narravid.media.frames import frames_on_screen
from narravid.media.picture import Orientation, Renderer
from narravid.media.problems import Report
from narravid.media.soundtrack import Soundtrack
from narravid.media.writing import Tracks, Writer

# Each open encoder holds dozens of frames. Spans that overlap more deeply take another reading.
_MAX_OPEN_WRITERS = 8
_FRAMES_BETWEEN_SIGNALS = 100

# The files to write, each with the numbers of its frames.
Targets = Mapping[Path, range]


@dataclass(frozen=True)
class Recoder:
    source: Path
    size: tuple[int, int]
    cadence: Cadence
    x264_options: Mapping[str, str]
    keeps_sound: bool
    report: Report
    threads: int

    def write(self, targets: Targets, advance: Callable[[float], None]) -> None:
        for reading in _readings(targets):
            writers: dict[Path, Writer] = {}
            try:
                self._read_into(writers, reading, advance)
            finally:
                for writer in writers.values():
                    writer.abandon()

    def _read_into(
        self, writers: dict[Path, Writer], targets: Targets, advance: Callable[[float], None]
    ) -> None:
        sound = Soundtrack(self.source, self.report) if self.keeps_sound else None
        tracks = Tracks(self.cadence.rate, self.x264_options, self.threads, sound)
        waiting = deque(targets)
        for number, frame in self._frames(targets):
            while waiting and targets[waiting[0]].start == number:
                path = waiting.popleft()
                writers[path] = Writer(path, tracks, frame)
            start, end = self.cadence.time_of(number), self.cadence.time_of(number + 1)
            samples = sound.between(start, end) if sound else None
            for path, writer in list(writers.items()):
                writer.add(frame, samples)
                if number == targets[path][-1]:
                    writer.finish()
                    del writers[path]
            if number % _FRAMES_BETWEEN_SIGNALS == 0:
                advance(end)

    def _frames(self, targets: Targets) -> Iterator[tuple[int, av.VideoFrame]]:
        """Each frame that some target shows, with its number."""
        wanted = np.unique(np.concatenate([np.arange(r.start, r.stop) for r in targets.values()]))

        def wanted_before(seconds: float) -> int:
            return int(wanted.searchsorted(self.cadence.nearest(seconds)))

        numbers, renderer = map(int, wanted), None
        shown = frames_on_screen(self.source, len(wanted), wanted_before, self.report, self.threads)
        for frame, repeats in shown:
            renderer = renderer or Renderer(Orientation.of(frame), *self.size)
            if repeats:
                rendered = renderer.render_yuv(frame)
                yield from ((next(numbers), rendered) for _ in range(repeats))


def _readings(targets: Targets) -> Iterator[Targets]:
    """Groups in order of their first frames, in which only so many overlap."""
    left = sorted(targets, key=lambda path: targets[path].start)
    while left:
        reading, stops = {}, list[int]()
        for path in left:
            stops = [stop for stop in stops if stop > targets[path].start]
            if len(stops) < _MAX_OPEN_WRITERS:
                reading[path] = targets[path]
                stops.append(targets[path].stop)
        yield reading
        left = [path for path in left if path not in reading]
