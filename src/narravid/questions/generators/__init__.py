"""The ways to get answers and questions out of sentences, behind one interface."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, Protocol

from narravid.questions.answers import Answer


class Draft(NamedTuple):
    """An answer and at least one wording of its question, likeliest first. Neither is checked."""

    answer: Answer
    questions: Sequence[str]


class Generator(Protocol):
    def draft(self, sentences: Sequence[str]) -> list[list[Draft]]:
        """The drafts for each sentence."""


def drafts_for(
    answers: list[list[Answer]], ask: Callable[[list[Answer]], Iterable[Sequence[str]]]
) -> list[list[Draft]]:
    """Ask about every sentence's answers in one batch. An answer without a question is dropped."""
    questions = iter(ask([answer for own in answers for answer in own]))
    return [[Draft(a, asked) for a in own if (asked := next(questions))] for own in answers]
