"""A chat model on the user's server writes a question for each chosen answer."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from narravid.models.chat import ChatServer, Message
from narravid.models.reader import Reader
from narravid.questions.answers import Answer, choose_answers
from narravid.questions.generators import Draft, drafts_for

_TASK = (
    "You get a sentence from a video and an answer taken from it. Write one short question that "
    "has this answer, for someone who watches the video. Do not use the answer's words, and do "
    "not mention the sentence or the speaker. Reply with the question alone."
)
# Small models follow examples better than instructions.
_EXAMPLES = (
    ("Now tighten the bolt with a wrench.", "wrench", "What do you tighten the bolt with?"),
    ("I'm spreading some butter on the toast.", "butter", "What is spread on the toast?"),
    ("A dog jumps over the fence.", "fence", "What does the dog jump over?"),
)
_LABEL = re.compile(r"^\W*(question:\W*)?", re.I)


@dataclass(frozen=True)
class ServerGenerator:
    reader: Reader
    server: ChatServer
    per_sentence: int

    def draft(self, sentences: Sequence[str]) -> list[list[Draft]]:
        answers = choose_answers(sentences, self.reader, limit=self.per_sentence)
        return drafts_for(answers, self._ask)

    def _ask(self, answers: list[Answer]) -> list[list[str]]:
        return list(map(questions_in, self.server.reply_to(list(map(chat_for, answers)))))


def chat_for(answer: Answer) -> list[Message]:
    chat = [Message(role="system", content=_TASK)]
    for sentence, text, question in _EXAMPLES:
        chat += [_request(sentence, text), Message(role="assistant", content=question)]
    return [*chat, _request(answer.sentence, answer.text)]


def questions_in(reply: str) -> list[str]:
    """The questions in a reply, or else its first line, which the checks then reject."""
    lines = [_LABEL.sub("", line) for line in reply.splitlines()]
    questions = [line[: line.index("?") + 1] for line in lines if "?" in line]
    return questions or [line for line in lines if line][:1]


def _request(sentence: str, answer: str) -> Message:
    return Message(role="user", content=f"Sentence: {sentence}\nAnswer: {answer}")
