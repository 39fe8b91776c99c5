"""Choosing the answers to ask about: propose noun phrases cheaply, and let a reader rank them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from narravid.models.reader import Reader
from narravid.questions import english

_WORD = re.compile(r"\w+(?:[-'’./]\w+)*")
_MAX_WORDS = 4
_OPENERS = english.DETERMINERS | english.DEMONSTRATIVES | english.PREPOSITIONS
_BEFORE_COMMANDS = ("and", "then", "now", "first", "next", "just", "to")
_PROBE = "What object is used?"


@dataclass(frozen=True, slots=True)
class Answer:
    """The characters [start, end) of a sentence, which are whole words."""

    sentence: str
    start: int
    end: int
    score: float = 0.0

    @property
    def text(self) -> str:
        return self.sentence[self.start : self.end]


def choose_answers(sentences: Sequence[str], reader: Reader, *, limit: int) -> list[list[Answer]]:
    """Each sentence's best answers, which neither overlap nor repeat."""
    phrases = {sentence: list(_phrases(sentence)) for sentence in sentences}
    asked = [sentence for sentence in phrases if phrases[sentence]]
    chosen: dict[str, list[Answer]] = {}
    for sentence, beliefs in zip(asked, reader.read([(_PROBE, s) for s in asked]), strict=True):
        best = []
        for words in phrases[sentence]:
            # A run can go on past its noun, as in "the pan feels hot": the reader finds the end.
            start = words[0].start()
            end = max((word.end() for word in words), key=lambda end: beliefs.overlap(start, end))
            best.append(Answer(sentence, start, end, beliefs.overlap(start, end)))
        distinct = {a.text.lower(): a for a in sorted(best, key=lambda answer: answer.score)}
        chosen[sentence] = sorted(distinct.values(), key=lambda answer: -answer.score)[:limit]
    return [chosen.get(sentence, []) for sentence in sentences]


def _phrases(sentence: str) -> Iterator[list[re.Match[str]]]:
    """The runs of content words that follow a determiner, a preposition or a command."""
    run: list[re.Match[str]] = []
    is_open = False
    end, previous = 0, ""
    for word in _WORD.finditer(sentence):
        text = word[0].lower()
        is_adjacent = sentence[end : word.start()].isspace()
        # After a preposition, "-ing" begins an action, as in "by bending".
        is_action = text.endswith("ing") and previous in english.PREPOSITIONS
        continues = is_adjacent and is_content(text) and not is_action and len(run) < _MAX_WORDS
        if is_open and continues:
            run.append(word)
        else:
            yield from _if_it_names_something(run)
            is_command = text in english.ACTIONS and (
                previous in _BEFORE_COMMANDS or not is_adjacent
            )
            run, is_open = [], text in _OPENERS or is_command
        end, previous = word.end(), text
    yield from _if_it_names_something(run)


def is_content(word: str) -> bool:
    stem = re.split("n?['’]", word)[0]
    is_adverb = word.endswith("ly") and word not in ("belly", "jelly", "family", "assembly")
    return not (stem in english.FUNCTION_WORDS or word.endswith(("n't", "n’t")) or is_adverb)


def _if_it_names_something(run: list[re.Match[str]]) -> Iterator[list[re.Match[str]]]:
    if run and run[-1][0].lower() not in english.EMPTY_NOUNS:
        yield run
