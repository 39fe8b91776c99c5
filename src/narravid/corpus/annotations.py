"""Questions that people wrote and answered, and what iVQA's protocol makes of them."""

import re
from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from statistics import mode
from typing import Literal

from narravid.corpus.labels import Label, LabelStore, Subject
from narravid.records import Triplet

ANSWERS_PER_QUESTION = 5
_MOST_UNSURE_ANSWERS = 1

Stage = Literal["open", "finished", "needs_no_video", "unsure"]


@dataclass(frozen=True)
class Annotation:
    """A question with its first five answers. Its author gave the first."""

    subject: Subject
    answers: tuple[Label, ...]

    @property
    def stage(self) -> Stage:
        """The last two are the protocol's reasons to drop a question."""
        if any(answer.needs_no_video for answer in self.answers):
            return "needs_no_video"
        if sum(answer.confidence == "unsure" for answer in self.answers) > _MOST_UNSURE_ANSWERS:
            return "unsure"
        return "finished" if len(self.answers) == ANSWERS_PER_QUESTION else "open"

    def as_triplet(self) -> Triplet:
        asked = self.subject
        answers = tuple(plain_answer(answer.value) for answer in self.answers)
        return Triplet(
            asked.video_id, asked.start, asked.end, asked.text, mode(answers), answers=answers
        )


def read_annotations(store: LabelStore, video_ids: Collection[str] | None) -> list[Annotation]:
    """In the order in which they were asked."""
    answers: dict[Subject, list[Label]] = defaultdict(list)
    for label in store.labels("answer", video_ids=video_ids):
        answers[label.subject].append(label)
    return [Annotation(asked, tuple(own[:ANSWERS_PER_QUESTION])) for asked, own in answers.items()]


def plain_answer(typed: str) -> str:
    """Accuracy counts equal answers, so "A bowl." must be "bowl"."""
    return re.sub(r"^(an?|the) ", "", typed.lower().rstrip(" .,!?"))
