"""What VQA-T's three ways to learn share: the network, the videos, and drawing their examples."""

from abc import abstractmethod
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from torch import Tensor

from narravid import ledger
from narravid.corpus import Corpus
from narravid.errors import CorpusError
from narravid.meter import Meter
from narravid.models.vqa.design import Design, Sizes
from narravid.models.vqa.loading import Blueprint, copy_question_encoder, read_blueprint
from narravid.models.vqa.network import Prompt
from narravid.models.vqa.text import describe_text_model
from narravid.query.answering.rows import is_about_whole_video, joined, rows_about
from narravid.query.answering.trained import TrainedAnswerer
from narravid.query.features import describe_features, fitting_streams, stream_named
from narravid.records import Halves, Triplet
from narravid.spans import rows_touched
from narravid.training.course import Course
from narravid.training.videos import ExampleReader, select_videos
from narravid.training.vqa_batches import Batch, Columns, batch_loss, with_masks
from narravid.training.vqa_settings import VqaSettings

_HEADS = 8
_VIDEOS_AT_ONCE = 500


class VqaCourse(Course[Batch]):
    metric = "top-1"
    # The table that has the examples, and what to say if none of those will do.
    table: str
    advice = ""
    # The number of examples of each video, once prepared.
    counts: Counter[str]

    def __init__(self, corpus: Corpus, settings: VqaSettings, start: Path | None) -> None:
        before = read_blueprint(start) if start else _new_blueprint(corpus, settings)
        design = replace(
            before.design,
            sees_video=before.design.sees_video and not settings.question_only,
            answers_by_matching=self.table == ledger.CLIPS,
        )
        streams = fitting_streams(corpus, before.features)
        videos = select_videos(corpus, streams, settings, among=self.holders(corpus))
        blueprint = replace(before, design=design)
        self.corpus = corpus
        self.settings = settings
        self.answerer = TrainedAnswerer(streams, blueprint)
        self.network = network = self.answerer.network
        self.card = blueprint.card
        self.video_ids = [video.id for video in videos.train]
        self.held_out_ids = [video.id for video in videos.held_out]
        self.tables = [self.table, *map(ledger.features_of, streams)]
        self._reader = ExampleReader(corpus, streams, self.by_video)
        if before.design.answers_by_matching and not design.answers_by_matching:
            copy_question_encoder(network)
        if settings.text_encoder == "frozen" and not design.text.is_frozen:
            network.question_encoder.requires_grad_(False)
            network.answer_encoder.requires_grad_(False)
        if settings.probe:
            network.requires_grad_(False)
            for layer in network.probe_layers():
                layer.requires_grad_(True)

    @classmethod
    def holders(cls, corpus: Corpus) -> Collection[str]:
        """The videos that may have examples."""
        return corpus.tables.value_counts(cls.table, "video_id")

    @abstractmethod
    def examples(self, video_ids: Collection[str]) -> Iterable[Triplet]:
        """In order of video id."""

    @abstractmethod
    def columns(self, questions: Sequence[Triplet]) -> Columns | None: ...

    def by_video(self, video_ids: Collection[str]) -> dict[str, list[Triplet]]:
        found: dict[str, list[Triplet]] = {}
        for example in self.examples(video_ids):
            found.setdefault(example.video_id, []).append(example)
        return found

    def prepare(self, *, shows_progress: bool) -> None:
        """Pass over videos without examples."""
        ids = [*self.video_ids, *self.held_out_ids]
        self.counts = Counter()
        with Meter("Examples", len(ids), "videos", is_shown=shows_progress) as meter:
            for group in self.corpus.groups(ids, size=_VIDEOS_AT_ONCE):
                self.counts.update(example.video_id for example in self.examples(group))
                meter.advance(len(group))
        train = [id for id in self.video_ids if id in self.counts]
        self.held_out_ids = [id for id in self.held_out_ids if id in self.counts]
        if train and not self.held_out_ids:
            self.held_out_ids = [train.pop()]
        if not train:
            raise CorpusError(f"fewer than two videos have examples to learn from{self.advice}")
        self.video_ids = train

    def batch(self, video_ids: Sequence[str], random: np.random.Generator) -> Batch | None:
        questions, prompts = self.draw(video_ids, random)
        is_hidden = random.random(len(prompts)) < self.settings.video_dropout
        prompts = [
            Prompt(p.tokens, p.rows[:0]) if h else p
            for p, h in zip(prompts, is_hidden, strict=True)
        ]
        return Batch(prompts, self.columns(questions), *self.masks(prompts, random))

    def loss(self, batch: Batch) -> Tensor:
        return batch_loss(self.answerer.network, batch)

    def draw(
        self, video_ids: Sequence[str], random: np.random.Generator
    ) -> tuple[list[Triplet], list[Prompt]]:
        """Examples without replacement. A video that is named twice gives twice as many."""
        questions, shown, visits = [], [], Counter(video_ids)
        for video in self._reader.read(list(visits)):
            rows = joined(self.answerer.streams, video.rows)
            count = visits[video.video_id] * self.settings.pairs_per_video
            for number in random.permutation(len(video.items))[:count]:
                questions.append(video.items[number])
                shown.append(self._rows_of(questions[-1], rows))
        return questions, self.answerer.prompts([q.question for q in questions], shown)

    def masks(
        self, prompts: Sequence[Prompt], random: np.random.Generator
    ) -> tuple[list[Prompt], list[int]]:
        speller = self.answerer.network.speller
        return with_masks(prompts, speller, self.settings.mask_probability, random)

    def _rows_of(self, question: Triplet, rows: Halves) -> Halves:
        rate = self.answerer.streams[0].rows_per_second
        if self.settings.rows == "spread" or is_about_whole_video(question):
            return rows_about(question, rows, rate)
        span = rows_touched(question.start, question.end, rate=rate, row_count=len(rows))
        return rows[span.start : span.stop][: self.answerer.network.design.video_slots]


def _new_blueprint(corpus: Corpus, settings: VqaSettings) -> Blueprint:
    streams = [stream_named(corpus, name) for name in settings.features] or [corpus.stream]
    has_joint_space = len(streams) == 1 and streams[0].is_image_text
    design = Design(
        describe_text_model(settings.text_model, is_frozen=settings.text_encoder == "frozen"),
        Sizes(settings.width, 4 * settings.width, settings.layers, _HEADS),
        video_slots=settings.video_slots,
        uses_joint_space=has_joint_space and settings.joint_space == "auto",
    )
    return Blueprint(describe_features(corpus, streams), design)
