"""From a video's timed lines to training pairs: HowTo100M's clip growth, and MIL-NCE's bags."""

from collections.abc import Sequence
from typing import NamedTuple

from narravid.models.words import split_words


class Line(NamedTuple):
    start: float
    end: float
    text: str


def grown(lines: Sequence[Line], drawn: int, *, min_seconds: float, min_words: int) -> Line:
    """A line with enough of its neighbours, in the order in which they are said."""

    def words(number: int) -> int:
        return len(split_words(lines[number].text))

    first = last = drawn
    while last - first + 1 < len(lines) and (
        lines[last].end - lines[first].start < min_seconds
        or (min_words and sum(map(words, range(first, last + 1))) < min_words)
    ):
        if first == 0 or last == len(lines) - 1:
            goes_earlier = first > 0
        elif min_seconds:
            goes_earlier = _length(lines, first - 1, last) <= _length(lines, first, last + 1)
        else:
            goes_earlier = words(last + 1) <= words(first - 1)
        first, last = (first - 1, last) if goes_earlier else (first, last + 1)
    text = " ".join(line.text for line in lines[first : last + 1])
    return Line(lines[first].start, lines[last].end, text)


def nearby(lines: Sequence[Line], drawn: int, count: int) -> list[int]:
    """The numbers of the `count` lines nearest to one. In a video with fewer, the last repeats."""
    first = last = drawn
    while last - first + 1 < count and first > 0 and last < len(lines) - 1:
        goes_earlier = _length(lines, first - 1, last) < _length(lines, first, last + 1)
        first, last = (first - 1, last) if goes_earlier else (first, last + 1)
    if last - first + 1 < count and first > 0:
        first = max(0, len(lines) - count)
    return [min(number, len(lines) - 1) for number in range(first, first + count)]


def widened(line: Line, min_seconds: float) -> Line:
    if (shortfall := min_seconds - (line.end - line.start)) <= 0:
        return line
    start = max(0.0, line.start - shortfall / 2)
    return Line(start, start + min_seconds, line.text)


def _length(lines: Sequence[Line], first: int, last: int) -> float:
    return lines[last].end - lines[first].start
