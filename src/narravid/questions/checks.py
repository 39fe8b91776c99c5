"""Checking questions: by their wording, and by whether a reader gets the answer back."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from narravid.models.reader import Reader
from narravid.questions.answers import Answer

# Models that were tuned on reading exams drift into their style. These are banned from the start.
EXAM_WORDS = ("according", "article", "author", "context", "following", "passage", "title")

_GOOD_ROUND_TRIP = 0.65

_NEEDS_TRANSCRIPT = re.compile(
    r"\b(passage|paragraph|sentence|context|text|article|excerpt|speaker|narra\w+|author|writer"
    r"|mentioned|according to|(of|in) the following|(of|in) the above|the (correct |best )?answer"
    r"|question|title|main idea)\b",
    re.I,
)


class Verdict(NamedTuple):
    question: str
    fault: str | None
    round_trip: float = 0.0

    @property
    def is_good(self) -> bool:
        return self.round_trip >= _GOOD_ROUND_TRIP


def best_questions(
    answers: Sequence[Answer], drafts: Sequence[Sequence[str]], reader: Reader
) -> list[Verdict]:
    """For each answer, the first of its drafts that is good, or else the least bad."""
    best = [Verdict(qs[0], fault_of(qs[0], a.text)) for a, qs in zip(answers, drafts, strict=True)]
    untried = [
        [question for question in questions if not fault_of(question, answer.text)]
        for answer, questions in zip(answers, drafts, strict=True)
    ]
    while turn := {i: qs.pop(0) for i, qs in enumerate(untried) if qs and not best[i].is_good}:
        beliefs = reader.read([(question, answers[i].sentence) for i, question in turn.items()])
        for (i, question), belief in zip(turn.items(), beliefs, strict=True):
            score = round(belief.overlap(answers[i].start, answers[i].end), 4)
            if best[i].fault or score > best[i].round_trip:
                best[i] = Verdict(question, None, score)
    return best


def fault_of(question: str, answer: str) -> str | None:
    if not question.endswith("?") or len(question.split()) < 3 or "_" in question:
        return "not_a_question"
    if re.search(rf"(?<!\w){re.escape(answer.removesuffix('s'))}s?(?!\w)", question, re.I):
        return "gives_answer_away"
    if _NEEDS_TRANSCRIPT.search(question):
        return "needs_transcript"
    return None
