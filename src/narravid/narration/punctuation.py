"""Finding where sentences end, and restoring the punctuation of captions that have none."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise, zip_longest

from narravid.models.punctuator import MARKS
from narravid.records import Word
from narravid.vectors import Vectors

# Words to the (words, 4) probabilities that each of `MARKS` follows them.
Predict = Callable[[Sequence[str]], Vectors]

# No sentence is this long, so such a run was never punctuated.
_UNPUNCTUATED_WORDS = 50
_END_THRESHOLD = 0.45

_ENDING = re.compile(r"[.!?…。！？؟۔।][\"'”’»」』）)\] ]*$")
# These never end a sentence: titles, "e.g.", and initials other than "I".
_NEVER_LAST = re.compile(r"(?i:mr|mrs|ms|dr|prof|st|mt|vs|e\.g|i\.e|z\.b)\.|[A-HJ-Z]\.|(?:U\.S\.)")
# These end one only before a capitalised word, which text in capitals throughout does not have.
_MAYBE_LAST = re.compile(
    r"(\w\.)+|(tsp|tbsp|oz|lbs?|qt|pt|approx|etc|min|ft|fig|vol|jr|inc|ca|bzw)\.|.*(\.\.|…)", re.I
)
_NUMBER = re.compile(r"\d+\.")


def ends_sentence(word: str, following: str, *, is_cased: bool = True) -> bool:
    """`is_cased` says that the text's sentences begin with capitals."""
    if not _ENDING.search(word) or _NEVER_LAST.fullmatch(word):
        return False
    if _MAYBE_LAST.fullmatch(word):
        return following[:1].isupper() and (len(following) == 1 or not following.isupper())
    return not (is_cased and following.islower() and following[0].isalpha())


def runs_between_ends(words: Sequence[Word]) -> Iterator[list[Word]]:
    openers = [b.text[0] for a, b in pairwise(words) if _ENDING.search(a.text)]
    is_cased = any(map(str.isupper, [*openers, *(word.text[0] for word in words[:1])]))
    run: list[Word] = []
    for word, after in zip_longest(words, words[1:]):
        run.append(word)
        numbers_a_step = len(run) == 1 and _NUMBER.fullmatch(word.text)
        if not after or (
            ends_sentence(word.text, after.text, is_cased=is_cased) and not numbers_a_step
        ):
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
