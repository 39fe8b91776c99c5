"""The default generator: an instruction-tuned model writes a question for each chosen answer."""

from collections.abc import Sequence
from dataclasses import dataclass

from narravid.models.reader import Reader
from narravid.models.seq2seq import TextToText
from narravid.questions.answers import Answer, choose_answers
from narravid.questions.generators import Draft, drafts_for

# Models that were tuned on reading exams drift into their style. These are banned from the start.
EXAM_WORDS = (
    "according",
    "article",
    "author",
    "best",
    "context",
    "following",
    "important",
    "likely",
    "passage",
    "title",
)


def prompt_for(answer: Answer) -> str:
    return (
        "Given the context and the answer, work out what question was asked. "
        f"Context: {answer.sentence} Answer: {answer.text} Question:"
    )


@dataclass(frozen=True)
class LocalGenerator:
    reader: Reader
    writer: TextToText
    per_sentence: int
    beams: int

    def draft(self, sentences: Sequence[str]) -> list[list[Draft]]:
        return drafts_for(
            choose_answers(sentences, self.reader, limit=self.per_sentence), self._ask
        )

    def _ask(self, answers: list[Answer]) -> list[list[str]]:
        prompts = list(map(prompt_for, answers))
        return self.writer.generate(prompts, beams=self.beams, banned=EXAM_WORDS)
