"""Decode a video once, and hand each frame to all the files that show it."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import av
import numpy as np

from narravid.batching import batched, one_ahead
from narravid.media.cadence import Cadence
from narravid.media.copied_sound import CopiedSound, Uncopyable, is_plain_aac
from narravid.media.encoded_sound import EncodedSound
from narravid.media.files import audio_stream, open_media
from narravid.media.frames import frames_on_screen
from narravid.media.picture import Orientation, Renderer
from narravid.media.problems import Report
from narravid.media.writing import Sound, Tracks, Writer

# Each open encoder holds dozens of frames. Spans that overlap more deeply take another reading.
_MAX_OPEN_WRITERS = 8
_FRAMES_BETWEEN_SIGNALS = 100
_FRAMES_AHEAD = 4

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
    # What lies before this time is not wanted, and need not be read.
    start: float = 0

    def write(self, targets: Targets, advance: Callable[[float], None]) -> None:
        for unwritten in _readings(targets):
            with open_media(self.source) as container:
                audio = audio_stream(container) if self.keeps_sound else None
                if audio is not None and is_plain_aac(audio) and not self.start:
                    with suppress(Uncopyable):
                        self._read_into(unwritten, CopiedSound(container, audio), advance)
                if unwritten:
                    sound = (
                        None
                        if audio is None
                        else EncodedSound(self.source, audio, self.report, self.start)
                    )
                    self._read_into(unwritten, sound, advance)

    def _read_into(
        self, unwritten: dict[Path, range], sound: Sound | None, advance: Callable[[float], None]
    ) -> None:
        """Each file leaves `unwritten` as it is finished."""
        tracks = Tracks(self.cadence.rate, self.x264_options, self.threads, sound)
        time_of, waiting = self.cadence.time_of, deque(unwritten.items())
        writers: dict[Path, Writer] = {}
        frames = self._frames(unwritten)
        if self.threads > 1:  # or decoding and scaling would wait for the encoder
            frames = chain.from_iterable(one_ahead(batched(frames, _FRAMES_AHEAD)))
        try:
            for number, frame in frames:
                if sound:
                    sound.play(time_of(number), time_of(number + 1))
                while waiting and waiting[0][1].start == number:
                    path, own = waiting.popleft()
                    writers[path] = Writer(
                        path, tracks, (time_of(number), time_of(own.stop)), frame
                    )
                for path, writer in list(writers.items()):
                    writer.add(frame, is_last=(is_last := number == unwritten[path][-1]))
                    if is_last:
                        del writers[path], unwritten[path]
                if number % _FRAMES_BETWEEN_SIGNALS == 0:
                    advance(time_of(number))
        finally:
            for writer in writers.values():
                writer.abandon()

    def _frames(self, targets: Targets) -> Iterator[tuple[int, av.VideoFrame]]:
        """Each frame that some target shows, with its number."""
        wanted = np.unique(np.concatenate([np.arange(r.start, r.stop) for r in targets.values()]))

        def wanted_before(seconds: float) -> int:
            # Frames past the last count too: until one is decoded, the reading cannot stop.
            number = self.cadence.nearest(seconds)
            return int(wanted.searchsorted(number) + max(0, number - 1 - wanted[-1]))

        numbers, renderer = map(int, wanted), None
        shown = frames_on_screen(
            self.source, len(wanted), wanted_before, self.report, self.threads, self.start
        )
        for frame, repeats in shown:
            renderer = renderer or Renderer(Orientation.of(frame), *self.size)
            if repeats:
                rendered = renderer.render_yuv(frame)
                yield from ((next(numbers), rendered) for _ in range(repeats))


def _readings(targets: Targets) -> Iterator[dict[Path, range]]:
    """Groups in order of their first frames, in which only so many overlap."""
    left = sorted(targets, key=lambda path: targets[path].start)
    while left:
        reading, stops = {}, list[int]()
        for path in left:
            stops = [stop for stop in stops if stop > targets[path].start]
            if len(stops) < _MAX_OPEN_WRITERS:
                reading[path] = targets[path]
                stops.append(targets[path].stop)
        left = [path for path in left if path not in reading]
        yield reading
