"""VQA-T's courses: generated triplets, a benchmark's questions, or narration alone."""

import logging
import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import chain, groupby
from operator import attrgetter
from pathlib import Path

import numpy as np

from narravid import ledger
from narravid.corpus import Corpus
from narravid.corpus.verdicts import triplet_verdicts
from narravid.errors import CorpusError, UsageError
from narravid.evaluation.answers import accuracy, candidates, credits
from narravid.evaluation.exams import guess
from narravid.evaluation.splits import videos_in
from narravid.models.vqa.network import Prompt
from narravid.query.answering.vocabulary import (
    count_answers,
    is_passing,
    normal,
    sample_of,
    triplets_of,
    vocabulary_of,
)
from narravid.records import Triplet
from narravid.training.course import Visit
from narravid.training.lines import Line, grown
from narravid.training.team import Team
from narravid.training.vqa_batches import (
    Columns,
    Share,
    benchmark_columns,
    contrastive_columns,
    new_seed,
    with_swaps,
)
from narravid.training.vqa_course import VqaCourse
from narravid.training.vqa_settings import VqaSettings

log = logging.getLogger(__name__)

_HELD_OUT_VIDEOS = 256
_VIDEOS_FOR_COUNTS = 2000
_MIN_LINE_SECONDS = 10
_MIN_LINE_WORDS = 10


class Pretraining(VqaCourse):
    table = ledger.TRIPLETS
    advice = ": try --triplets before-picture"

    def __init__(
        self, corpus: Corpus, settings: VqaSettings, start: Path | None, holders: Collection[str]
    ) -> None:
        super().__init__(corpus, settings, start, holders)
        self.tables = [*self.tables, *map(ledger.answers_of, corpus.manifest.streams)]

    def examples(self, video_ids: Collection[str]) -> Iterable[Triplet]:
        return triplets_of(self.corpus, video_ids, self.settings.triplets)

    def with_examples(self, video_ids: Collection[str]) -> Iterator[str]:
        for triplets in triplet_verdicts(self.corpus, video_ids):
            fates = triplets.group_by(["video_id", "rejection"]).aggregate([]).to_pylist()
            passing = self.settings.triplets
            yield from (own["video_id"] for own in fates if is_passing(own["rejection"], passing))

    def prepare(self, *, shows_progress: bool) -> None:
        super().prepare(shows_progress=shows_progress)
        favours = self.settings.common_answers == "favoured"
        sample = sample_of(self.video_ids, _VIDEOS_FOR_COUNTS) if favours else []
        self._answer_counts = count_answers(self.examples(sample))

    def confer(self, share: Share, team: Team, random: np.random.Generator) -> Share:
        answers = team.exchange([normal(question.answer) for question in share.questions])
        columns = contrastive_columns(
            list(chain(*answers)),
            self.answerer.network.speller,
            merges=self.settings.repeated_answers == "merged",
            counts=self._answer_counts,
        )
        return _answering(share, columns, team, random)

    def validate(self) -> float:
        """Among the distinct answers of one batch of held-out videos."""
        answers = list(count_answers(self._held_out))
        guesses = guess(self.corpus, self.answerer, self._held_out, answers)
        return accuracy(self._held_out, guesses, 1).mean()

    @cached_property
    def _held_out(self) -> list[Triplet]:
        videos = self.by_video(self.held_out_ids[:_HELD_OUT_VIDEOS]).values()
        return [triplet for own in videos for triplet in own[: self.settings.pairs_per_video]]


class FineTuning(VqaCourse):
    table = ledger.QUESTIONS

    def __init__(
        self, corpus: Corpus, settings: VqaSettings, start: Path | None, holders: Collection[str]
    ) -> None:
        super().__init__(corpus, settings, start, holders)
        self.other_data = corpus.annotated_questions()

    @classmethod
    def holders(cls, corpus: Corpus) -> Collection[str]:
        return {question.video_id for question in corpus.questions()}

    def examples(self, video_ids: Collection[str]) -> Iterable[Triplet]:
        """Those whose one answer is outside the vocabulary cannot be learned, and are left out."""
        known = set(self._vocabulary)
        questions = self.corpus.questions(video_ids)
        return (q for q in questions if q.choices or q.answers or normal(q.answer) in known)

    def with_examples(self, video_ids: Collection[str]) -> Iterable[str]:
        return (question.video_id for question in self.examples(video_ids))

    def prepare(self, *, shows_progress: bool) -> None:
        """An epoch has as many questions as there are, so it visits a video with many often."""
        super().prepare(shows_progress=shows_progress)
        counts, at_once = Counter(self.with_examples(self.video_ids)), self.settings.pairs_per_video
        visits = {id: math.ceil(counts[id] / at_once) for id in self.video_ids}
        self.video_ids = [id for id, count in visits.items() for _ in range(count)]

    def confer(self, share: Share, team: Team, random: np.random.Generator) -> Share:
        questions = list(chain(*team.exchange(share.questions)))
        choices = [candidates(question) for question in questions]
        columns = benchmark_columns(list(map(credits, questions)), choices, self._vocabulary)
        return _answering(share, columns, team, random)

    def validate(self) -> float:
        questions = list(self.corpus.questions(self.held_out_ids))
        guesses = guess(self.corpus, self.answerer, questions, self._vocabulary)
        return accuracy(questions, guesses, 1).mean()

    @cached_property
    def _vocabulary(self) -> list[str]:
        ids = [video.id for video in videos_in(self.corpus, self.settings.split)]
        open_ended = (question for question in self.corpus.questions(ids) if not question.choices)
        return vocabulary_of(open_ended, self.corpus.manifest.benchmarks)


class Matching(VqaCourse):
    """The baseline that tells whether a line of narration and a clip belong together."""

    metric = "matching accuracy"
    table = ledger.CLIPS

    def examples(self, video_ids: Collection[str]) -> Iterator[Triplet]:
        """Each line with enough of its neighbours, as a question that has no answer."""
        for id, clips in groupby(self.corpus.clips(video_ids), attrgetter("video_id")):
            lines = [Line(clip.start, clip.end, clip.text) for clip in clips]
            for number in range(len(lines)):
                line = grown(
                    lines, number, min_seconds=_MIN_LINE_SECONDS, min_words=_MIN_LINE_WORDS
                )
                yield Triplet(id, *line, "")

    def confer(self, share: Share, team: Team, random: np.random.Generator) -> Share:
        """A false pair may have any process's video or text, so all pairs go round."""
        if len(pairs := list(chain(*team.exchange(share.prompts)))) < 2:
            return Share([], [], [])
        prompts = with_swaps(pairs, random)
        return replace(share, prompts=prompts[team.share(len(prompts))], seed=new_seed(random))

    def validate(self) -> float:
        """How often a true pair scores above one with another's video or text."""
        logits = self.answerer.match(self._held_out).reshape(3, -1)
        return 50 * float(1 + (logits[0] - logits[1:]).sign().mean())

    @cached_property
    def _held_out(self) -> list[Prompt]:
        random, pairs = np.random.default_rng(0), []
        for group in self.corpus.groups(self.held_out_ids[:_HELD_OUT_VIDEOS], size=16):
            pairs += self.draw(
                [Visit(own, 0, 1, random) for own in self.read(group).values()]
            ).prompts
        if len(pairs) < 2:
            raise CorpusError("the held-out videos have fewer than two lines to tell apart")
        return with_swaps(pairs, random)


def _answering(share: Share, columns: Columns, team: Team, random: np.random.Generator) -> Share:
    """Each of the batch's distinct answers is encoded by one process."""
    answers = columns.answers[team.share(len(columns.answers))]
    return replace(share, columns=columns, answers=answers, seed=new_seed(random))


_COURSES: dict[str, type[VqaCourse]] = {
    "triplets": Pretraining,
    "questions": FineTuning,
    "narration": Matching,
}


def vqa_course(corpus: Corpus, settings: VqaSettings, start: Path | None) -> VqaCourse:
    wanted = [name for name in _COURSES if settings.examples in (name, "auto")]
    for name in wanted:
        if holders := _COURSES[name].holders(corpus):
            if name == "narration" and (settings.probe or settings.question_only):
                raise UsageError("narration alone trains neither a probe nor a question-only model")
            log.info("Learning from the corpus's %s", name)
            return _COURSES[name](corpus, settings, start, holders)
    raise CorpusError(f"{corpus.folder} has no {' or '.join(wanted)} to learn from")
