"""The records of a corpus.

Times are seconds from the start of a video's earliest stream. Spans are half-open.
"""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Word:
    """A word, with any punctuation that touches it, and the span in which it is spoken."""

    start: float
    end: float
    text: str


@dataclass(frozen=True, slots=True)
class Cue:
    """A line of subtitles or recognised speech. `words` is empty if the source has no word times."""

    start: float
    end: float
    text: str
    words: tuple[Word, ...] = ()


@dataclass(frozen=True, slots=True)
class Shape:
    """A video as it is displayed, after rotation and pixel shape."""

    duration: float
    width: int
    height: int
    has_audio: bool
    audio_language: str | None
