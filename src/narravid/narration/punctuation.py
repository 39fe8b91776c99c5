"""Finding where sentences end, and restoring the punctuation of captions that have none."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from narravid.models.punctuator import MARKS
from narravid.records import Word
from narravid.vectors import Vectors

# Words to the (words, 4) probabilities that each of `MARKS` follows them.
Predict = Callable[[Sequence[str]], Vectors]

# No sentence is this long, so such a run was never punctuated.
_UNPUNCTUATED_WORDS = 50
_END_THRESHOLD = 0.45

_ENDING = re.compile(r"[.!?…。！？؟۔।][\"'”’»」』）)\]]*$")
_ABBREVIATION = re.compile(r"(mr|mrs|ms|dr|prof|st|mt|vs|e\.g|i\.e|z\.b)\.", re.I)
_MAYBE_ABBREVIATION = re.compile(
    r"(\w\.){2,}|\d+\.|(tsp|tbsp|oz|lbs?|approx|etc|min|ft|no|jr|inc|ca|bzw)\.", re.I
)


def ends_sentence(word: str, following: str) -> bool:
    if not _ENDING.search(word) or _ABBREVIATION.fullmatch(word):
        return False
    if word.endswith(("...", "…")) or _MAYBE_ABBREVIATION.fullmatch(word):
        return not (following[:1].islower() or following[:1].isdigit() or following[:1] in ".…")
    return True


def runs_between_ends(words: Sequence[Word]) -> Iterator[list[Word]]:
    run: list[Word] = []
    for index, word in enumerate(words, 1):
        run.append(word)
        if index == len(words) or ends_sentence(word.text, words[index].text):
            yield run
            run = []


def punctuate(words: Sequence[Word], predict: Predict) -> list[Word]:
    """Add marks and capitals where a transcript has none. Nothing else about a word changes."""
    runs = list(runs_between_ends(words))
    result: list[Word] = []
    for run in runs:
        is_all_there_is = len(runs) == 1 and not _ENDING.search(run[-1].text)
        needs_marks = is_all_there_is or len(run) > _UNPUNCTUATED_WORDS
        result += _restore(run, predict) if needs_marks else run
    return result


def _restore(words: list[Word], predict: Predict) -> Iterator[Word]:
    probabilities = predict([word.text for word in words])
    is_end = probabilities[:, 2:].sum(axis=1) > _END_THRESHOLD
    is_end[-1] = True
    for word, scores, opens, closes in zip(
        words, probabilities, [True, *is_end], is_end, strict=False
    ):
        text = word.text
        if opens and text.islower():  # not "iPhone"
            text = text[0].upper() + text[1:]
        if text[-1].isalnum() or (closes and text[-1] in "%)\"'"):
            text += MARKS[2 + scores[2:].argmax() if closes else scores[:2].argmax()]
        yield replace(word, text=text)
