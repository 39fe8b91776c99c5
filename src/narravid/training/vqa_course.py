"""What VQA-T's three ways to learn share: the network, the videos, and drawing their examples."""

from abc import abstractmethod
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from operator import attrgetter
from pathlib import Path

import numpy as np
from torch import Tensor

from narravid import ledger
from narravid.corpus import Corpus
from narravid.errors import CorpusError
from narravid.meter import Meter
from narravid.models.vqa.design import Design, Sizes
from narravid.models.vqa.loading import Blueprint, copy_question_encoder, read_blueprint
from narravid.models.vqa.text import describe_text_model
from narravid.query.answering.rows import is_about_whole_video, joined, rows_about
from narravid.query.answering.trained import TrainedAnswerer
from narravid.query.features import describe_features, fitting_streams, stream_named, whole_videos
from narravid.records import Halves, Triplet
from narravid.spans import rows_touched
from narravid.training.course import Course, Visit
from narravid.training.videos import select_videos
from narravid.training.vqa_batches import Share, batch_loss, embed_share, new_seed, with_masks
from narravid.training.vqa_settings import VqaSettings

_HEADS = 8
_VIDEOS_AT_ONCE = 2000
_EXAMPLE_BYTES = 500


@dataclass(frozen=True)
class VideoExamples:
    rows: Halves
    examples: list[Triplet]

    @property
    def nbytes(self) -> int:
        return self.rows.nbytes + _EXAMPLE_BYTES * len(self.examples)


class VqaCourse(Course[VideoExamples]):
    metric = "top-1"
    # The table that has the examples, and what to say if none of those will do.
    table: str
    advice = ""

    def __init__(
        self, corpus: Corpus, settings: VqaSettings, start: Path | None, holders: Collection[str]
    ) -> None:
        before = read_blueprint(start) if start else _new_blueprint(corpus, settings)
        design = replace(
            before.design,
            sees_video=before.design.sees_video and not settings.question_only,
            answers_by_matching=self.table == ledger.CLIPS,
        )
        streams = fitting_streams(corpus, before.features)
        videos = select_videos(corpus, streams, settings, among=holders)
        blueprint = replace(before, design=design)
        self.corpus = corpus
        self.settings = settings
        self.answerer = TrainedAnswerer(streams, blueprint)
        self.network = network = self.answerer.network
        self.card = blueprint.card
        self.video_ids = [video.id for video in videos.train]
        self.held_out_ids = [video.id for video in videos.held_out]
        self.tables = [self.table, *map(ledger.features_of, streams)]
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

    def with_examples(self, video_ids: Collection[str]) -> Iterable[str]:
        return video_ids

    def by_video(self, video_ids: Collection[str]) -> dict[str, list[Triplet]]:
        groups = groupby(self.examples(video_ids), attrgetter("video_id"))
        return {id: list(own) for id, own in groups}

    def prepare(self, *, shows_progress: bool) -> None:
        """Pass over videos without examples."""
        ids, kept = [*self.video_ids, *self.held_out_ids], set[str]()
        with Meter("Examples", len(ids), "videos", is_shown=shows_progress) as meter:
            for group in self.corpus.groups(ids, size=_VIDEOS_AT_ONCE):
                kept.update(self.with_examples(group))
                meter.advance(len(group))
        train = [id for id in self.video_ids if id in kept]
        self.held_out_ids = [id for id in self.held_out_ids if id in kept]
        if train and not self.held_out_ids:
            self.held_out_ids = [train.pop()]
        if not train:
            raise CorpusError(f"fewer than two videos have examples to learn from{self.advice}")
        self.video_ids = train

    def read(self, video_ids: Collection[str]) -> dict[str, VideoExamples]:
        examples, streams = self.by_video(video_ids), self.answerer.streams
        videos = whole_videos(self.corpus, streams, examples)
        return {id: VideoExamples(joined(streams, rows), examples[id]) for id, rows in videos}

    def draw(self, visits: Sequence[Visit[VideoExamples]]) -> Share:
        """Examples without replacement. A video that is named twice gives twice as many."""
        share, speller = Share([], [], []), self.answerer.network.speller
        for video, _, times, random in visits:
            chosen = random.permutation(len(video.examples))[
                : times * self.settings.pairs_per_video
            ]
            questions = [video.examples[number] for number in chosen]
            shown = [self._shown(question, video.rows, random) for question in questions]
            prompts = self.answerer.prompts([q.question for q in questions], shown)
            share.questions.extend(questions)
            share.prompts.extend(prompt._replace(seed=new_seed(random)) for prompt in prompts)
            share.masked.extend(
                with_masks(prompts, speller, self.settings.mask_probability, random)
            )
        return share

    def embed(self, share: Share, pieces: int) -> Sequence[Tensor]:
        return embed_share(self.answerer.network, share, pieces)

    def loss(self, share: Share, outputs: Sequence[Tensor], pieces: int) -> Tensor:
        return batch_loss(share.columns, outputs)

    def _shown(self, question: Triplet, rows: Halves, random: np.random.Generator) -> Halves:
        """A question that has an answer is sometimes learned without its video."""
        if self.table != ledger.CLIPS and random.random() < self.settings.video_dropout:
            return rows[:0]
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
