"""Cutting timed words into sentences of a bounded length."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from narravid.narration.punctuation import runs_between_ends
from narravid.narration.words import join_words
from narravid.records import Cue, Word

_SHORTEST_SECONDS = 0.05
_CLAUSE_MARKS = tuple(",;:，、،—")


def split_sentences(
    words: Sequence[Word], duration: float, *, max_pause_seconds: float, max_seconds: float
) -> Iterator[Cue]:
    """Sentences, each timed by its own first and last word, and never empty."""
    for run in runs_between_ends(words):
        pauses = (
            i for i in range(1, len(run)) if run[i].start - run[i - 1].end > max_pause_seconds
        )
        for first, stop in pairwise([0, *pauses, len(run)]):
            for part in _shorten(run[first:stop], max_seconds):
                start = max(0.0, min(part[0].start, duration - _SHORTEST_SECONDS))
                end = min(
                    max(part[-1].end, start + _SHORTEST_SECONDS), start + max_seconds, duration
                )
                yield Cue(start, end, join_words(part))


def _shorten(words: list[Word], max_seconds: float) -> Iterator[list[Word]]:
    first = 0
    for index, word in enumerate(words):
        while index > first and word.end - words[first].start > max_seconds:
            cut = _best_cut(words, first, index, max_seconds)
            yield words[first:cut]
            first = cut
    yield words[first:]


def _best_cut(words: list[Word], first: int, last: int, max_seconds: float) -> int:
    """Cut at a pause or a comma, and where neither side is left a scrap."""

    def merit(cut: int) -> float:
        before, after = words[cut - 1], words[cut]
        shorter_side = min(before.end - words[first].start, words[-1].end - after.start)
        balance = min(shorter_side / max_seconds, 0.5)
        return (
            min(after.start - before.end, 1)
            + 0.5 * before.text.endswith(_CLAUSE_MARKS)
            + 3 * balance
        )

    return max(range(last, first, -1), key=merit)
