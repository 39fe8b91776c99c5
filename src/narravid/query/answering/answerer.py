"""What `ask` and `eval vqa` need of whatever answers from the picture."""

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

from narravid.corpus import Corpus
from narravid.errors import ModelError
from narravid.files import PathLike
from narravid.query.answering.words import EVERYDAY
from narravid.query.spaces import encode_texts, text_side
from narravid.records import Halves, Stream
from narravid.settings import Device
from narravid.vectors import Vectors


class Found(NamedTuple):
    text: str
    score: float
    start: float
    end: float


class Ranker(ABC):
    """Scores one list of answers."""

    @abstractmethod
    def __call__(self, questions: Sequence[str], videos: Sequence[Halves]) -> Vectors:
        """(questions, answers) logits. Given no rows, it guesses from the question."""

    @abstractmethod
    def support(self, question: str, rows: Halves, numbers: list[int]) -> Vectors:
        """(rows, numbers): how much each row by itself speaks for these of the answers."""


class Answerer(ABC):
    streams: tuple[Stream, ...]

    def default_answers(self, own: tuple[str, ...]) -> tuple[str, ...]:
        """What to rank, given a corpus's own answers."""
        return own or EVERYDAY

    @abstractmethod
    def over(self, answers: Sequence[str]) -> Ranker:
        """Encode a list of answers once, to rank it for any number of questions."""


def open_answerer(corpus: Corpus, model: PathLike | None) -> Answerer:
    """A trained model or the authors' checkpoint, or without either the pretrained models."""
    if model is not None:
        from narravid.query.answering.trained import open_trained_answerer

        return open_trained_answerer(corpus, Path(os.fspath(model)).expanduser().absolute())
    from narravid.query.answering.pretrained import pretrained_answerer

    latest = corpus.stream
    if (stream := corpus.manifest.seeing_stream) is None:
        raise ModelError(
            f"the {latest.name} features cannot be compared with words: name a trained model"
        )
    return pretrained_answerer(stream)


def answer_vectors(stream: Stream, answers: Sequence[str], device: Device = "cpu") -> Vectors:
    """In an image-text encoder's space, less what all short texts have in common there."""
    # Even a lone one comes from the cache, since rounding differs with the size of a batch.
    return text_side(stream, device).encode_once(answers) - _centre(stream, device)


@cache
def _centre(stream: Stream, device: Device) -> Vectors:
    return encode_texts(stream, EVERYDAY, device).mean(axis=0)  # type: ignore[no-any-return]
