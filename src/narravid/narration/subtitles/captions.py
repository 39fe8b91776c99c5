"""A caption is what a file puts on screen; a cue is what is left of it to be spoken."""

import math
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise
from typing import NamedTuple, TypeVar

from narravid.errors import Cause, InputError
from narravid.limits import MAX_CUE_CHARACTERS, MAX_CUES
from narravid.narration.words import speaking_seconds
from narravid.records import Cue, Word

# Cleaning overwrites characters with this instead of deleting them, so that runs keep their place.
ERASED = "\0"

T = TypeVar("T")


class Run(NamedTuple):
    """A stretch of text between two tags, with whichever of its times the file gives."""

    text: str
    start: float | None = None
    end: float | None = None


class Mark(NamedTuple):
    """The place in a caption's text at which a time begins to apply."""

    offset: int
    start: float
    end: float | None


class Caption(NamedTuple):
    """Lines of text without markup. `restyled_at` has the offsets at which the style changes."""

    start: float
    end: float
    text: str
    marks: tuple[Mark, ...]
    restyled_at: tuple[int, ...]

    @property
    def has_word_times(self) -> bool:
        return len(self.marks) > 1


def make_caption(start: float, end: float, runs: Iterable[Run]) -> Caption:
    """Join runs into a caption whose times are finite, not negative and in order."""
    start = _seconds(start, not_before=0.0)
    end = _seconds(end, not_before=start)
    texts, offsets, length = [], [], 0
    marks: list[Mark] = []
    for text, run_start, run_end in runs:
        if not text:
            continue
        if run_start is None and not text.isspace():
            # Untimed text follows the run before it, or is part of it if that has no end.
            run_start = marks[-1].end if marks else start
        if run_start is not None:
            run_start = _seconds(run_start, not_before=marks[-1].start if marks else 0.0)
            run_end = None if run_end is None else _seconds(run_end, not_before=run_start)
            marks.append(Mark(length if marks else 0, run_start, run_end))
        # A query is typed with whole letters, and would not find those stored in parts.
        texts.append(text := unicodedata.normalize("NFC", text))
        offsets.append(length)
        length += len(text)
        if length > MAX_CUE_CHARACTERS:
            raise InputError(Cause.OVER_LIMIT, f"a cue is over {MAX_CUE_CHARACTERS:,} characters")
    return Caption(start, end, "".join(texts), tuple(marks), tuple(offsets[1:]))


def within_limit(cues: Iterable[T]) -> list[T]:
    """Count a file's cues before any is read, so that a refusal is quick."""
    counted = list(islice(cues, MAX_CUES + 1))
    if len(counted) > MAX_CUES:
        raise InputError(Cause.OVER_LIMIT, f"more than {MAX_CUES:,} cues")
    return counted


def clock_seconds(clock: str) -> float:
    """Return the seconds in "1:02:03.5", "02:03,5" or "3.5"."""
    seconds = 0.0
    for field in clock.replace(",", ".").split(":"):
        seconds = seconds * 60 + float(field)
    return round(seconds, 6)


def to_cue(caption: Caption, spoken: str, *, has_word_times: bool) -> Cue:
    """Make a cue of `spoken`, which is the caption's text with parts overwritten by `ERASED`."""
    tokens = spoken.replace(ERASED, "").split()
    # In a file with word times, a line of one word has no need of any.
    is_timed = caption.has_word_times or (has_word_times and len(tokens) == 1)
    words = _words(_timed_runs(caption, spoken)) if is_timed else ()
    return Cue(caption.start, caption.end, " ".join(tokens), words)


def _timed_runs(caption: Caption, spoken: str) -> Iterator[tuple[str, float, float]]:
    closing = Mark(len(spoken), caption.end, None)
    # A sound that is described between two words does not end the first.
    marks = [
        mark
        for mark, after in pairwise([*caption.marks, closing])
        if set(spoken[mark.offset : after.offset].strip()) != {ERASED}
    ]
    for mark, after in pairwise([*marks, closing]):
        if text := spoken[mark.offset : after.offset].replace(ERASED, ""):
            # Without an end of its own, a word would last through the pause that follows it.
            likely_end = max(mark.start, min(after.start, mark.start + speaking_seconds(text)))
            yield text, mark.start, likely_end if mark.end is None else mark.end


def _words(runs: Iterable[tuple[str, float, float]]) -> tuple[Word, ...]:
    """Join runs that are syllables of one word; the words of one run share its span evenly."""
    words: list[Word] = []
    is_mid_word = False
    earliest = 0.0
    for text, start, end in runs:
        tokens = text.split()
        start = max(start, earliest)
        step = max(end - start, 0.0) / max(len(tokens), 1)
        for index, token in enumerate(tokens):
            token_end = round(start + (index + 1) * step, 6)
            if index == 0 and is_mid_word and not text[0].isspace():
                words[-1] = Word(words[-1].start, token_end, words[-1].text + token)
            else:
                earliest = round(start + index * step, 6)
                words.append(Word(earliest, token_end, token))
        is_mid_word = not text[-1].isspace()
    return tuple(words)


def _seconds(time: float, *, not_before: float) -> float:
    if not math.isfinite(time):
        raise InputError(Cause.NOT_SUBTITLES, f"a cue has the time {time}")
    return max(not_before, round(time, 6))
