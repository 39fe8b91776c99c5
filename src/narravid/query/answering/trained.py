"""Answering with a VQA-T. This imports torch, which the pretrained models never need."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import product
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from narravid.corpus import Corpus
from narravid.errors import ModelError
from narravid.models.batches import Backoff
from narravid.models.hardware import choose_hardware
from narravid.models.saved import is_trained_model, model_digest
from narravid.models.tensors import DTYPES, inference
from narravid.models.vqa.design import ANSWER_TOKENS
from narravid.models.vqa.loading import Blueprint, read_blueprint
from narravid.models.vqa.network import Prompt, answer_scores
from narravid.models.vqa.tokens import Tokens, with_answer
from narravid.query.answering.answerer import Answerer, Ranker, answer_vectors
from narravid.query.answering.rows import spread
from narravid.query.features import fitting_streams
from narravid.records import Halves, Stream
from narravid.vectors import Vectors, softmax

_AT_ONCE = 256


class TrainedAnswerer(Answerer):
    def __init__(self, streams: Sequence[Stream], blueprint: Blueprint) -> None:
        self.streams = tuple(streams)
        self.network = blueprint.network(partial(answer_vectors, self.streams[0]))
        self._in_parts = Backoff(_AT_ONCE)

    def prompts(self, questions: Sequence[str], videos: Sequence[Halves]) -> list[Prompt]:
        design = self.network.design
        texts = self.network.speller.spell(questions, design.question_slots)
        shown = (rows[spread(len(rows), design.video_slots)] for rows in videos)
        return list(map(Prompt, texts, shown))

    def over(self, answers: Sequence[str]) -> Ranker:
        if self.network.design.answers_by_matching:
            return _Matches(self, self.network.speller.spell(answers, ANSWER_TOKENS))
        return _Products(self, self._run(self.network.embed_answers, answers))

    def embed(self, prompts: Sequence[Prompt]) -> Tensor:
        network = self.network
        return self._run(lambda own: network.embed_questions(network.states(own), own), prompts)

    def match(self, prompts: Sequence[Prompt]) -> Tensor:
        return self._run(lambda own: self.network.fusion.match(self.network.states(own)), prompts)

    @inference()
    def _run(self, function: Callable[[Any], Tensor], items: Sequence[Any]) -> Tensor:
        """An accelerator multiplies in 16 bits. The weights stay in fp32, to be trained on."""
        device = self.network.device.type
        halves = None if device == "cpu" else DTYPES[choose_hardware(device).precision]
        with torch.autocast(device, halves, enabled=halves is not None):
            return torch.cat(self._in_parts(function, items))


@dataclass(frozen=True)
class _Products(Ranker):
    answerer: TrainedAnswerer
    answers: Tensor

    def __call__(self, questions: Sequence[str], videos: Sequence[Halves]) -> Vectors:
        vectors = self.answerer.embed(self.answerer.prompts(questions, videos))
        return answer_scores(vectors, self.answers).cpu().numpy()

    def support(self, question: str, rows: Halves, numbers: list[int]) -> Vectors:
        return softmax(self([question] * len(rows), list(rows[:, None])))[:, numbers]


@dataclass(frozen=True)
class _Matches(Ranker):
    answerer: TrainedAnswerer
    answers: Sequence[Tokens]

    def __call__(self, questions: Sequence[str], videos: Sequence[Halves]) -> Vectors:
        limit = self.answerer.network.design.question_slots
        pairs = product(self.answerer.prompts(questions, videos), self.answers)
        prompts = [Prompt(with_answer(p.tokens, answer, limit), p.rows) for p, answer in pairs]
        return self.answerer.match(prompts).reshape(len(questions), -1).cpu().numpy()

    def support(self, question: str, rows: Halves, numbers: list[int]) -> Vectors:
        chosen = _Matches(self.answerer, [self.answers[number] for number in numbers])
        return chosen([question] * len(rows), list(rows[:, None]))


def open_trained_answerer(corpus: Corpus, model: Path) -> TrainedAnswerer:
    if not (model.is_file() or is_trained_model(model)):
        raise ModelError(f"{model} is neither a trained model's folder nor a checkpoint")
    key = model_digest(model)
    return _answerer(fitting_streams(corpus, _blueprint(model, key).features), model, key)


@lru_cache(maxsize=1)
def _blueprint(model: Path, key: str) -> Blueprint:
    return read_blueprint(model)


@lru_cache(maxsize=1)
def _answerer(streams: tuple[Stream, ...], model: Path, key: str) -> TrainedAnswerer:
    answerer = TrainedAnswerer(streams, _blueprint(model, key))
    answerer.network.to(choose_hardware().device)
    return answerer
