"""Giving every word of a transcript a span of its own."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, groupby, pairwise

from narravid.records import Cue, Word

# Chinese and Japanese put no spaces between words.
_IDEOGRAPHS = "\u3000-\u30ff\u3400-\u9fff\uff00-\uffef"
_SYLLABLE = re.compile(rf"[{_IDEOGRAPHS}\d]")
_SPACE_AMONG_IDEOGRAPHS = re.compile(f"(?<=[{_IDEOGRAPHS}]) (?=[{_IDEOGRAPHS}])")
# A mark that stands alone, as in French or in ". . .", belongs to the word before it.
_WORD_BREAK = re.compile(r"\s+(?![.!?…»;:]+(?:\s|$))|(?<=[。！？，])(?![。！？，」』”）])")

_LINGERING_SECONDS = 10


def speaking_seconds(text: str) -> float:
    """How long a slow speaker takes over a text. Digits and ideographs stand for syllables."""
    syllables = len(_SYLLABLE.findall(text))
    return 0.25 * len(text.split()) + 0.06 * len(text.strip()) + 0.25 * syllables


def is_ideographic(text: str) -> bool:
    return bool(re.search(f"[{_IDEOGRAPHS}]", text))


def join_words(words: Iterable[Word]) -> str:
    return _SPACE_AMONG_IDEOGRAPHS.sub("", " ".join(word.text for word in words))


def timed_words(cues: Sequence[Cue], duration: float) -> list[Word]:
    """Each word once, in order, without overlaps, inside the video. Cues are in order of start."""
    groups = [list(group) for _, group in groupby(inside(cues, duration), lambda cue: cue.start)]
    starts = [group[0].start for group in groups]
    words: list[Word] = []
    # A line often stays on screen after the next has begun, but it is no longer being said.
    for group, limit in zip(groups, [*starts[1:], duration], strict=False):
        if len(group) == 1 and group[0].words:
            words += group[0].words
        else:
            end = min(limit, max(cue.end for cue in group))
            words += _spread(" ".join(cue.text for cue in group), group[0].start, end)
    return _in_order([word for word in words if word.start < duration], duration)


def inside(cues: Iterable[Cue], duration: float) -> Iterator[Cue]:
    """The cues that begin inside the video, cut at its end. One without length is given some."""
    for cue in cues:
        if cue.start < duration:
            end = cue.end if cue.end > cue.start else cue.start + speaking_seconds(cue.text)
            yield Cue(cue.start, min(end, duration), cue.text, cue.words)


def _spread(text: str, start: float, end: float) -> Iterator[Word]:
    """Share a span among its words by their length."""
    tokens = [token for token in _WORD_BREAK.split(text) if token]
    # A line that is left on screen was said at its start.
    end = min(end, start + max(_LINGERING_SECONDS, 3 * speaking_seconds(text)))
    marks = [0, *accumulate(len(token) + 1 for token in tokens)]
    inner = (round(start + (end - start) * mark / marks[-1], 3) for mark in marks[1:-1])
    for token, (first, last) in zip(tokens, pairwise([start, *inner, end]), strict=False):
        yield Word(first, last, token)


def _in_order(words: list[Word], duration: float) -> list[Word]:
    starts = list(accumulate((word.start for word in words), max))
    return [
        Word(start, min(max(word.end, start), limit), word.text)
        for word, start, limit in zip(words, starts, [*starts[1:], duration], strict=False)
    ]
