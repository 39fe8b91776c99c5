"""Answering with no trained model.

The image-text encoder names what it sees, a language model reads those names with the question,
and each answer's chance of being its reply is weighed by how well the answer fits the picture.
The prompt and the weights were chosen on MSVD-QA's validation videos and MSR-VTT's training ones.
"""

import re
from collections.abc import Sequence
from functools import cache

import numpy as np

from narravid.models.hardware import choose_hardware
from narravid.models.seq2seq import text_to_text
from narravid.models.words import split_words
from narravid.query.answering import words
from narravid.query.answering.answerer import Answerer, Ranker, answer_vectors
from narravid.query.answering.narration import is_echo, stems
from narravid.questions import english
from narravid.records import Halves, Stream
from narravid.settings import Settings
from narravid.vectors import Vectors, unit

_PROMPT = "Context: We see {}. Question: {} Answer:"
_BLIND_PROMPT = "Question: {} Answer:"
# How many of each group the prompt names, and how they are put to the encoder.
_TAGS = (
    (words.ADULTS, 1, "{}"),
    (words.ACTIONS, 1, "a person {}"),
    (words.THINGS, 3, "{}"),
    (words.BODY, 1, "{}"),
    (words.PLACES, 1, "{}"),
)
_OWN_ANSWERS = 500

# In logits: a unit of cosine, each further token of a word, and repeating the question.
_PICTURE_WEIGHT = 20.0
_TOKEN_COST = 6.0
_ECHO_COST = 5.0
# The names say nothing of colours, so there the picture decides.
_COLOUR_WEIGHT = 200.0
_COLOURS_TRIED = 6
# The language model takes the names for certain, though they are guesses.
_TEMPERATURE = 1.6
_ASKS_COLOUR = re.compile(r"colou?r (?:(?:is|are|was|were|of) )?(?:(?:the|an?) )?([^?]+)", re.I)


class PretrainedAnswerer(Answerer):
    def __init__(self, stream: Stream) -> None:
        self.streams = (stream,)
        self.writer = text_to_text(Settings.question_model, choose_hardware())
        self._tag_vectors = [answer_vectors(stream, [*map(form.format, g)]) for g, _, form in _TAGS]

    def default_answers(self, own: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*words.EVERYDAY, *own[:_OWN_ANSWERS]]))

    def over(self, answers: Sequence[str]) -> Ranker:
        return _Ranker(self, answers)

    def prompt(self, question: str, scene: Vectors) -> str:
        if not scene.any():
            return _BLIND_PROMPT.format(question)
        tags = (
            group[number]
            for (group, count, _), vectors in zip(_TAGS, self._tag_vectors, strict=True)
            # Nearly every video shows some part of a body, which seldom matters.
            if group is not words.BODY or "body" in question.lower()
            for number in np.argsort(-vectors @ scene)[:count]
        )
        return _PROMPT.format(", ".join(tags), question)


class _Ranker(Ranker):
    def __init__(self, answerer: PretrainedAnswerer, answers: Sequence[str]) -> None:
        self._answerer = answerer
        self._vectors = answer_vectors(answerer.streams[0], answers)
        self._stems = list(map(stems, answers))
        self._colours = {n: a for n, a in enumerate(answers) if a.lower() in words.COLOURS}
        spelled = [list(map(answerer.writer.token_ids, _telling_words(a))) for a in answers]
        flat = [ids or [0] for own in spelled for ids in own]
        self._openers = np.array([ids[0] for ids in flat])
        self._costs = _TOKEN_COST * np.array([len(ids) - 1 for ids in flat])
        self._word_counts = np.array(list(map(len, spelled)))

    def __call__(self, questions: Sequence[str], videos: Sequence[Halves]) -> Vectors:
        scenes = unit([rows.sum(axis=0, dtype=np.float32) for rows in videos])
        scores = self._as_replies(list(map(self._answerer.prompt, questions, scenes)))
        scores += _PICTURE_WEIGHT * scenes @ self._vectors.T
        for own, question, scene in zip(scores, questions, scenes, strict=True):
            own -= _ECHO_COST * np.array([is_echo(answer, question) for answer in self._stems])
            if self._colours and scene.any() and (asked := _ASKS_COLOUR.search(question)):
                self._tell_colours(own, asked[1], scene)
        return scores / _TEMPERATURE

    def support(self, question: str, rows: Halves, numbers: list[int]) -> Vectors:
        return rows.astype(np.float32) @ self._vectors[numbers].T

    def _as_replies(self, prompts: Sequence[str]) -> Vectors:
        """The mean over an answer's words of the logit that the reply begins with that word.

        So one step of the language model scores any number of answers.
        """
        by_word = self._answerer.writer.openings(prompts)[:, self._openers] - self._costs
        sums = np.add.reduceat(by_word, self._word_counts.cumsum() - self._word_counts, axis=1)
        return np.asarray(sums / self._word_counts, np.float32)

    def _tell_colours(self, scores: Vectors, thing: str, scene: Vectors) -> None:
        """Each phrase takes time to encode, so only the likelier colours get one."""
        hints = {
            n: scores[n] + 2 * _PICTURE_WEIGHT * self._vectors[n] @ scene for n in self._colours
        }
        ranked = sorted(hints, key=lambda number: -hints[number])
        phrases = [f"{self._colours[number]} {thing}" for number in ranked[:_COLOURS_TRIED]]
        fits = answer_vectors(self._answerer.streams[0], phrases) @ scene
        of_all = np.pad(fits, (0, len(ranked) - len(fits)), "minimum")
        scores[ranked] += _COLOUR_WEIGHT * (of_all - fits.mean())


def _telling_words(answer: str) -> list[str]:
    every = split_words(answer.lower()) or [answer]
    return [word for word in every if word not in english.FUNCTION_WORDS] or every


pretrained_answerer = cache(PretrainedAnswerer)
