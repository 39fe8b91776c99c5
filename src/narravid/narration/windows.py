"""Packing the voiced parts of a sound track into Whisper's 30-second windows."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from narravid.media import SAMPLE_RATE
from narravid.models.whisper import WINDOW_SECONDS, Samples, find_voice
from narravid.records import Word

_MARGIN = int(0.4 * SAMPLE_RATE)
_LONGEST_VOICE_SECONDS = 20
_SEARCHED_AT_ONCE = 240 * SAMPLE_RATE


@dataclass(frozen=True, slots=True)
class Utterance:
    """A stretch of voice with a margin of sound on each side. Times are the video's."""

    start: float
    voice_start: float
    voice_end: float
    samples: Samples

    @property
    def seconds(self) -> float:
        return len(self.samples) / SAMPLE_RATE


@dataclass(frozen=True, slots=True)
class Window:
    """Utterances joined end to end, without the silence and music between them."""

    utterances: tuple[Utterance, ...]

    @property
    def samples(self) -> Samples:
        return np.concatenate([utterance.samples for utterance in self.utterances])

    def halves(self) -> list["Window"]:
        middle = len(self.utterances) // 2
        return [Window(self.utterances[:middle]), Window(self.utterances[middle:])]

    def place(self, word: Word) -> Word:
        """Move a word from the window's time to the video's, and trim it to its utterance.

        Whisper lets a word begin where the one before ended, however long the pause between.
        """
        candidates = []
        offset = 0.0
        for utterance in self.utterances:
            shift = utterance.start - offset
            start = max(word.start + shift, utterance.voice_start)
            end = min(word.end + shift, utterance.voice_end)
            candidates.append((end - start, start, end, utterance))
            offset += utterance.seconds
        _, start, end, utterance = max(candidates, key=lambda candidate: candidate[0])
        start = min(start, utterance.voice_end)
        return replace(word, start=round(start, 3), end=round(max(start, end), 3))


def voiced_windows(blocks: Iterable[Samples]) -> Iterator[Window]:
    held: list[Utterance] = []
    for utterance in _utterances(blocks):
        if held and sum(u.seconds for u in held) + utterance.seconds > WINDOW_SECONDS:
            yield Window(tuple(held))
            held = []
        held.append(utterance)
    if held:
        yield Window(tuple(held))


def _utterances(blocks: Iterable[Samples]) -> Iterator[Utterance]:
    carried = np.zeros(0, dtype=np.float32)
    offset = 0
    for stretch, is_last in _stretches(blocks):
        sound = np.concatenate([carried, *stretch])
        spans = find_voice(sound, max_seconds=_LONGEST_VOICE_SECONDS)
        # A voice that runs up to the end may go on: it is searched again with what follows.
        unfinished = not is_last and spans and spans[-1][1] > len(sound) - _MARGIN
        cuts = [0, *((end + start) // 2 for (_, end), (start, _) in pairwise(spans)), len(sound)]
        used = len(sound)
        for index, (start, end) in enumerate(spans):
            first, last = max(start - _MARGIN, cuts[index]), min(end + _MARGIN, cuts[index + 1])
            if unfinished and index == len(spans) - 1:
                used = first
                break
            yield Utterance(
                start=(offset + first) / SAMPLE_RATE,
                voice_start=(offset + start) / SAMPLE_RATE,
                voice_end=(offset + end) / SAMPLE_RATE,
                samples=sound[first:last].copy(),
            )
        carried, offset = sound[used:], offset + used


def _stretches(blocks: Iterable[Samples]) -> Iterator[tuple[list[Samples], bool]]:
    held: list[Samples] = []
    length = 0
    for block in blocks:
        held.append(block)
        length += len(block)
        if length >= _SEARCHED_AT_ONCE:
            yield held, False
            held, length = [], 0
    yield held, True
