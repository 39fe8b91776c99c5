"""Text that is shown more often than it is said: rolling captions, layers and highlights."""

from collections.abc import Sequence
from itertools import pairwise

from narravid.narration.subtitles.captions import Caption

_HOLD_SECONDS = 0.025  # YouTube holds a finished line for 10 ms before it scrolls
_TOUCH_SECONDS = 0.5
_TOO_SHORT_TO_SAY_SECONDS = 0.11
_ROLLING_SHARE = 0.25
_LONGEST_SCROLL = 64  # in lines or words; a bound keeps the search for an overlap linear


def unroll(captions: list[Caption]) -> list[Caption]:
    """Blank the words that each caption carries over from the one before, if the file rolls.

    One overlap may be a true repeat, so it takes YouTube's holds, or many overlaps, to show that.
    """
    pairs = list(pairwise(captions))
    if any(_is_hold(before, caption) for before, caption in pairs):
        carried = [_carried_lines(*pair) for pair in pairs]
    else:
        carried = [_carried_lines(*pair) or _carried_words(*pair) for pair in pairs]
        if sum(map(bool, carried)) < max(2, _ROLLING_SHARE * len(pairs)):
            return captions
    return captions[:1] + list(map(_blank_first_words, captions[1:], carried))


def merge_duplicates(captions: list[Caption]) -> list[Caption]:
    """Keep one of the captions that draw the same text as layers, frames or moving highlights."""
    merged: list[Caption] = []
    latest: dict[str, tuple[int, Caption]] = {}
    for caption in captions:
        text = " ".join(caption.text.split())
        if not text:
            continue
        index, before = latest.get(text, (0, None))
        if before and _is_redrawn(before, caption):
            merged[index] = merged[index]._replace(end=max(merged[index].end, caption.end))
        else:
            index = len(merged)
            merged.append(caption)
        latest[text] = (index, caption)
    return merged


def _is_redrawn(before: Caption, caption: Caption) -> bool:
    if caption.start - before.start < _TOO_SHORT_TO_SAY_SECONDS:
        return True
    is_highlight_moved = (
        caption.restyled_at != before.restyled_at
        and caption.text == before.text
        and not (caption.has_word_times or before.has_word_times)
    )
    return is_highlight_moved and _touches(before, caption)


def _touches(before: Caption, caption: Caption) -> bool:
    return caption.start - before.end <= _TOUCH_SECONDS


def _is_hold(before: Caption, caption: Caption) -> bool:
    if not 0 < caption.end - caption.start < _HOLD_SECONDS or not _touches(before, caption):
        return False
    lines = _lines(caption)
    return not lines or _lines(before)[-len(lines) :] == lines


def _carried_lines(before: Caption, caption: Caption) -> int:
    """Count the words in the opening lines that were the closing lines of the caption before."""
    if _is_hold(before, caption):
        return len(caption.text.split())
    if "\n" not in caption.text or not _touches(before, caption):
        return 0
    lines = _lines(caption)
    return sum(map(len, lines[: _overlap(_lines(before), lines)]))


def _carried_words(before: Caption, caption: Caption) -> int:
    """Count the opening words that closed the caption before, wherever the lines break."""
    shown, words = before.text.split(), caption.text.split()
    if caption.has_word_times or shown == words or not _touches(before, caption):
        return 0
    count = _overlap(shown, words)
    return count if count > 1 or count == len(shown) else 0


def _overlap(before: Sequence[object], after: Sequence[object]) -> int:
    """The length of the longest end of `before` that opens `after` and leaves something new."""
    longest = min(len(before), len(after) - 1)
    for length in range(longest, max(0, longest - _LONGEST_SCROLL), -1):
        if before[-length] == after[0] and before[-length:] == after[:length]:
            return length
    return 0


def _lines(caption: Caption) -> list[list[str]]:
    return [words for line in caption.text.split("\n") if (words := line.split())]


def _blank_first_words(caption: Caption, count: int) -> Caption:
    if not count:
        return caption
    new = "".join(caption.text.split(maxsplit=count)[count:])
    return caption._replace(text=new.rjust(len(caption.text)))
