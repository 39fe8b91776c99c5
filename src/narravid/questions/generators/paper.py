"""Just Ask's generator: one T5 extracts a sentence's answers, and another asks about each."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from narravid.errors import ModelError
from narravid.models.seq2seq import Marker, Prompt, TextToText
from narravid.questions.answers import Answer
from narravid.questions.generators import Draft, drafts_for

HIGHLIGHT = Marker("<hl>")
SEPARATOR = Marker("<sep>")


@dataclass(frozen=True)
class PaperGenerator:
    extractor: TextToText
    writer: TextToText
    beams: int

    def __post_init__(self) -> None:
        _require(self.extractor, HIGHLIGHT, SEPARATOR)
        _require(self.writer, HIGHLIGHT)

    def draft(self, sentences: Sequence[str]) -> list[list[Draft]]:
        prompts = list(map(_extraction_prompt, sentences))
        extracted = self.extractor.generate_items(prompts, ended_by=SEPARATOR)
        return drafts_for(list(map(find_answers, sentences, extracted)), self._ask)

    def _ask(self, answers: list[Answer]) -> list[list[str]]:
        found = self.writer.generate(list(map(_question_prompt, answers)), beams=self.beams)
        return [beams[:1] for beams in found]


def find_answers(sentence: str, texts: Iterable[str]) -> list[Answer]:
    """The first place where each text is whole words of the sentence, in any case."""
    patterns = (r"\s+".join(map(re.escape, text.split())) for text in texts)
    matches = (re.search(rf"(?<!\w){p}(?!\w)", sentence, re.I) for p in patterns if p)
    return list(dict.fromkeys(Answer(sentence, *match.span()) for match in matches if match))


def _extraction_prompt(sentence: str) -> Prompt:
    return "extract answers:", HIGHLIGHT, _tidy(sentence), HIGHLIGHT


def _question_prompt(answer: Answer) -> Prompt:
    before, after = answer.sentence[: answer.start], answer.sentence[answer.end :]
    opening = _tidy(f"generate question: {before}")
    return opening, HIGHLIGHT, _tidy(answer.text), HIGHLIGHT, _tidy(after)


def _tidy(text: str) -> str:
    return " ".join(text.split())


def _require(model: TextToText, *markers: Marker) -> None:
    if missing := [marker.token for marker in markers if not model.knows(marker)]:
        raise ModelError(
            f"the paper generator needs models trained with {' and '.join(missing)}, which "
            f"{model.name} lacks. The paper preset names such models"
        )
