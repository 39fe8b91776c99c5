"""Answers that are said: find the sentences that share a question's words, and read them."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, pairwise

from narravid.models.hardware import choose_hardware
from narravid.models.reader import SpanBeliefs, reader
from narravid.models.words import lower_words
from narravid.query.answering.answerer import Found
from narravid.questions import english
from narravid.records import Clip

_PASSAGES = 3
_MAX_ANSWER_TOKENS = 24
_LEAST_SCORE = 0.05
# A word of the question counts this much if it is only in the sentence before or after.
_NEIGHBOUR_WEIGHT = 0.7
# A passage that never says how long or how many still gets an answer from the reader.
_ASKS_AMOUNT = re.compile(r"\bhow (long|many|much|often)\b", re.I)
_AMOUNT = re.compile(
    r"\d|\b(one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|\w{3,5}ty|half"
    r"|once|twice|few|several|couple|little|until|every|overnight|(second|minute|hour|day)s?)\b",
    re.I,
)
# "Who is lifting?" is about what goes on, and not about "lift your chest".
_ASKS_ABOUT_SCENE = re.compile(
    r"wh(o|at) (is|are) ((the|an?) \w+ |s?he |they )?\w+ing\b(?<!thing)", re.I
)
_DOUBT = 0.25


@dataclass(frozen=True)
class _Passage:
    clips: Sequence[Clip]
    # The reader always finds something, so it is trusted only as far as this is on the subject.
    trust: float

    @property
    def text(self) -> str:
        return " ".join(clip.text for clip in self.clips)

    def sentences(self) -> Iterator[tuple[Clip, int]]:
        """Each with the character of `text` at which it begins."""
        starts = accumulate((len(clip.text) + 1 for clip in self.clips[:-1]), initial=0)
        return zip(self.clips, starts, strict=True)


def said_answers(
    question: str, clips: Sequence[Clip], reader_name: str, answers: Sequence[str] | None
) -> Iterator[Found]:
    """The best words of each likely sentence or, given `answers`, those of them that it has."""
    if not (passages := _passages(question, clips)):
        return
    pairs = [(question, passage.text) for passage in passages]
    readings = reader(reader_name, choose_hardware()).read(pairs)
    for passage, beliefs in zip(passages, readings, strict=True):
        for clip, offset in passage.sentences():
            for text, start, end in (
                _best_words(question, clip.text, offset, beliefs)
                if answers is None
                else _occurrences(answers, clip.text)
            ):
                score = passage.trust * beliefs.overlap(offset + start, offset + end)
                score *= _plausibility(question, text)
                if score >= _LEAST_SCORE:
                    yield Found(text, score, clip.start, clip.end)


def _plausibility(question: str, answer: str) -> float:
    lacks_amount = _ASKS_AMOUNT.search(question) and not _AMOUNT.search(answer)
    return _DOUBT if lacks_amount or _ASKS_ABOUT_SCENE.match(question) else 1.0


def _best_words(
    question: str, sentence: str, offset: int, beliefs: SpanBeliefs
) -> Iterator[tuple[str, int, int]]:
    span = beliefs.likeliest(offset, offset + len(sentence), max_tokens=_MAX_ANSWER_TOKENS)
    start, end = (at - offset for at in span)
    # The reader may begin or end inside a word.
    words = [w for w in re.finditer(r"\S+", sentence) if w.start() < end and start < w.end()]
    text = " ".join(word[0] for word in words).strip(".,;:!?")
    if text and not is_echo(stems(text), question):
        yield text, words[0].start(), words[0].start() + len(text)


def _occurrences(answers: Sequence[str], sentence: str) -> Iterator[tuple[str, int, int]]:
    for answer in (answer for answer in answers if answer.lower() in sentence.lower()):
        for found in re.finditer(rf"(?<!\w){re.escape(answer)}(?!\w)", sentence, re.I):
            yield answer, found.start(), found.end()


def is_echo(answer: frozenset[str], question: str) -> bool:
    """Whether an answer's stems only repeat a question that does not offer them as a choice."""
    return bool(answer) and " or " not in question and answer <= stems(question)


@lru_cache(maxsize=4096)
def stems(text: str) -> frozenset[str]:
    """Of the words that carry meaning, so that "slices", "sliced" and "slicing" are one."""
    words = lower_words(text)
    # The word after "how" belongs to the question, as in "how long".
    told = (word.partition("'")[0] for before, word in pairwise(["", *words]) if before != "how")
    kept = (w for w in told if w not in english.FUNCTION_WORDS and w not in english.EMPTY_NOUNS)
    bare = (re.sub(r"(?<=\w{3})(ing|ed|es|e|(?<!s)s)$", "", word) for word in kept)
    return frozenset(re.sub(r"(\w)\1$", r"\1", word) for word in bare)


def _passages(question: str, clips: Sequence[Clip]) -> list[_Passage]:
    """The sentences that have most of the question's rarer words, each with its neighbours."""
    wanted = stems(question)
    shared = [wanted & stems(clip.text) for clip in clips]
    counts = Counter(stem for own in shared for stem in own)
    weights = {stem: math.log(1 + len(clips) / max(1, counts[stem])) for stem in wanted}

    def around(number: int) -> slice:
        return slice(max(0, number - 1), number + 2)

    def trust(number: int) -> float:
        nearby = set().union(*shared[around(number)])
        found = (weights[s] * (1 if s in shared[number] else _NEIGHBOUR_WEIGHT) for s in nearby)
        return math.fsum(found) / math.fsum(weights.values())

    centres: list[int] = []
    for number in sorted((n for n, own in enumerate(shared) if own), key=trust, reverse=True):
        if len(centres) < _PASSAGES and all(abs(number - other) > 1 for other in centres):
            centres.append(number)
    return [_Passage(clips[around(number)], trust(number)) for number in centres]
