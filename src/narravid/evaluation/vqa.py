"""`eval vqa`: a model's accuracy, beside what can be had without looking."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import get_args

import numpy as np

from narravid.configuration import refuse_unknown
from narravid.corpus import Corpus
from narravid.errors import UsageError
from narravid.evaluation import answers
from narravid.evaluation.answers import TOPS, Guesses
from narravid.evaluation.exams import guess, set_exam
from narravid.evaluation.intervals import Bounds, Outcomes
from narravid.evaluation.published import VQA, Figures, published
from narravid.files import PathLike
from narravid.limits import MAX_VIDEO_SECONDS
from narravid.query.answering.answerer import open_answerer
from narravid.records import Triplet
from narravid.settings import Passing


@dataclass(frozen=True)
class Accuracy:
    """In percent. `intervals` has each figure's 95% interval."""

    top1: float
    top10: float
    intervals: dict[str, Bounds]


@dataclass(frozen=True)
class Baseline(Accuracy):
    # The scored model's top-1 less this one's, and the paired interval of that.
    gain: float
    gain_interval: Bounds


@dataclass(frozen=True)
class Part:
    """The top-1 accuracy on some of the questions. There is none on none."""

    count: int
    top1: float | None = None
    interval: Bounds | None = None


@dataclass(frozen=True)
class VqaResult(Accuracy):
    questions: int
    multiple_choice: int
    videos: int
    # Videos of the split that have questions but no features, and so are not scored.
    missing: int
    # "questions" of a benchmark, or generated "triplets".
    kind: str
    vocabulary: int
    # The "train" split or, where that has no questions or is being scored, the "scored" ones.
    vocabulary_from: str
    # The number of questions that no answer in the vocabulary fits. They count as wrong.
    outside_vocabulary: int
    # "question_only", "commonest_answer", "chance", and any model to score "against".
    baselines: dict[str, Baseline]
    by_type: dict[str, Part]
    # From the commonest answers to the rarest.
    by_quartile: list[Part]
    published: Figures


def evaluate_vqa(
    corpus: Corpus,
    *,
    model: PathLike | None,
    split: str,
    progress: bool,
    against: PathLike | None = None,
    triplets: Passing = "before-picture",
    pad_seconds: int = 0,
) -> VqaResult:
    """`triplets` come before the picture filter, which keeps just those that favour seeing.

    `pad_seconds` cuts each video to that length or adds rows of zeros, as the authors did.
    """
    refuse_unknown("choice of triplets", [triplets], get_args(Passing))
    if not 0 <= pad_seconds <= MAX_VIDEO_SECONDS:
        raise UsageError(f"pad_seconds must be from 0 to {MAX_VIDEO_SECONDS:,}, not {pad_seconds}")
    answerer = open_answerer(corpus, model)
    rival = open_answerer(corpus, against) if against is not None else None
    streams = [*answerer.streams, *(rival or answerer).streams]
    exam = set_exam(corpus, streams, split, triplets, model, against)
    questions = exam.questions
    sit = partial(
        guess, corpus, questions=questions, vocabulary=exam.vocabulary, pad_seconds=pad_seconds
    )
    guesses = sit(answerer, title=progress * "Answering")
    own = _tops(questions, guesses)
    blind = sit(answerer, title=progress * "Answering without video", is_blind=True)
    others = {
        "question_only": _tops(questions, blind),
        "commonest_answer": _tops(questions, answers.commonest(questions, exam.known)),
        "chance": {name: answers.chance(questions, exam.vocabulary, k) for name, k in TOPS.items()},
    }
    if rival:
        others["against"] = _tops(questions, sit(rival, title=progress * "The other model"))
    types, known = np.array(list(map(answers.type_of, questions))), set(exam.vocabulary)
    return VqaResult(
        **vars(_accuracy(own)),
        questions=len(questions),
        multiple_choice=sum(bool(question.choices) for question in questions),
        videos=len(set(own["top1"].videos)),
        missing=exam.missing,
        kind=exam.kind,
        vocabulary=len(known),
        vocabulary_from=exam.known_from,
        outside_vocabulary=sum(
            not q.choices and known.isdisjoint(answers.credits(q)) for q in questions
        ),
        baselines={name: _baseline(theirs, own["top1"]) for name, theirs in others.items()},
        by_type={str(name): _part(own["top1"], types == name) for name in np.unique(types)},
        by_quartile=list(map(_part, answers.by_quartile(questions, guesses))),
        published=published(VQA, corpus.manifest.benchmarks, split)
        if exam.kind == "questions"
        else {},
    )


def _tops(questions: Sequence[Triplet], guesses: Guesses) -> dict[str, Outcomes]:
    return {name: answers.accuracy(questions, guesses, k) for name, k in TOPS.items()}


def _accuracy(tops: dict[str, Outcomes]) -> Accuracy:
    intervals = {name: outcomes.interval() for name, outcomes in tops.items()}
    return Accuracy(tops["top1"].mean(), tops["top10"].mean(), intervals)


def _baseline(tops: dict[str, Outcomes], ours: Outcomes) -> Baseline:
    gain = ours - tops["top1"]
    return Baseline(**vars(_accuracy(tops)), gain=gain.mean(), gain_interval=gain.interval())


def _part(outcomes: Outcomes, among: np.ndarray | slice = slice(None)) -> Part:
    own = Outcomes(np.array(outcomes.videos)[among].tolist(), outcomes.values[among])
    return Part(len(own.videos), own.mean(), own.interval()) if own.videos else Part(0)
