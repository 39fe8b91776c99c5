"""Checking a draft: by its wording, and by whether a reader gets the answer back."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from narravid.models.reader import Reader
from narravid.questions import english
from narravid.questions.answers import Answer
from narravid.questions.generators import Draft
from narravid.settings import Filters

# A question that gets this far is taken without trying the draft's others.
_GOOD_ROUND_TRIP = Filters.min_round_trip

_NEEDS_TRANSCRIPT = re.compile(
    r"\b(passage|paragraph|sentence|context|text|article|excerpt|story|speaker|narra\w+|author"
    r"|writer|transcript|mentioned|discussed|according to|(of|in) the (following|above)"
    r"|answer|question|title|main idea|(?-i:Others))\b",
    re.I,
)
# A verb that disagrees ("does you"), or a sentence with a gap in it ("Sit on a what?").
_UNGRAMMATICAL = re.compile(r"\b(does|is|was|has) (you|we|they)\b|\b(an?|the|your) what\b", re.I)
_NO_ANSWERS = english.PRONOUNS | english.DEMONSTRATIVES | english.DETERMINERS | {"here", "there"}


class Verdict(NamedTuple):
    question: str
    fault: str | None
    round_trip: float = 0.0


def best_questions(drafts: Sequence[Draft], reader: Reader) -> list[Verdict]:
    """For each draft, the first of its questions that is good, or else the least bad."""
    best = [Verdict(asked[0], fault_of(asked[0], answer)) for answer, asked in drafts]
    untried = [[q for q in asked if not fault_of(q, answer)] for answer, asked in drafts]
    while turn := {
        index: questions.pop(0)
        for index, questions in enumerate(untried)
        if questions and best[index].round_trip < _GOOD_ROUND_TRIP
    }:
        beliefs = reader.read([(q, drafts[index].answer.sentence) for index, q in turn.items()])
        for (index, question), belief in zip(turn.items(), beliefs, strict=True):
            answer = drafts[index].answer
            score = round(belief.overlap(answer.start, answer.end), 4)
            if best[index].fault or score > best[index].round_trip:
                best[index] = Verdict(question, None, score)
    return best


def fault_of(question: str, answer: Answer) -> str | None:
    if _splits_a_word(answer.sentence, answer.start) or _splits_a_word(answer.sentence, answer.end):
        return "partial_word"
    if set(re.findall(r"(?<!['’])\b\w+", answer.text.lower())) <= _NO_ANSWERS:
        return "pronoun"
    if not question.endswith("?") or len(question.split()) < 3 or "_" in question:
        return "not_a_question"
    if _UNGRAMMATICAL.search(question):
        return "ungrammatical"
    core = re.sub(r"^(an?|the) |(?<=\w{3})e?s$", "", answer.text, flags=re.I)
    if re.search(rf"(?<!\w){re.escape(core)}(e?s|e)?(?!\w)", question, re.I):
        return "gives_answer_away"
    if _NEEDS_TRANSCRIPT.search(question):
        return "needs_transcript"
    return None


def _splits_a_word(sentence: str, at: int) -> bool:
    return 0 < at < len(sentence) and sentence[at - 1 : at + 1].isalnum()
