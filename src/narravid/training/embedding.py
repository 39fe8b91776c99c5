"""The course of the joint embedding."""

import logging
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

import numpy as np
from torch import Tensor

from narravid import ledger
from narravid.corpus import Corpus
from narravid.corpus.verdicts import clip_verdicts
from narravid.errors import CorpusError, ModelError, UsageError
from narravid.evaluation.pools import Pool, gather_pool, score_pool
from narravid.evaluation.ranks import span_ranks
from narravid.models.embedding import losses
from narravid.models.embedding.loading import (
    PAPER_FEATURES,
    Blueprint,
    Design,
    WordsDesign,
    new_blueprint,
    read_blueprint,
)
from narravid.models.pieces import NO_ROWS
from narravid.models.word_vectors import GOOGLE_NEWS, WordVectors
from narravid.models.words import TextRules
from narravid.query.features import (
    describe_features,
    fitting_streams,
    seconds_covered,
    stream_named,
    whole_videos,
)
from narravid.query.trained_space import TrainedSpace
from narravid.records import Stream, is_narration
from narravid.training.course import Course, Visit
from narravid.training.pair_batches import (
    Facts,
    PairShare,
    VideoPairs,
    condensed,
    draw_pairs,
    pairing_weights,
)
from narravid.training.pairs import pairs_of
from narravid.training.settings import EmbeddingSettings
from narravid.training.team import Team
from narravid.training.videos import select_videos

log = logging.getLogger(__name__)

_HELD_OUT_CAPTIONS = 4000


class EmbeddingCourse(Course[VideoPairs]):
    metric = "MRR"

    def __init__(self, corpus: Corpus, settings: EmbeddingSettings, start: Path | None) -> None:
        blueprint = read_blueprint(start) if start else _new_blueprint(corpus, settings)
        streams = fitting_streams(corpus, blueprint.card.features)
        clip_counts = corpus.tables.value_counts(ledger.CLIPS, "video_id")
        videos = select_videos(corpus, streams, settings, among=clip_counts)
        self._corpus = corpus
        self._settings = settings
        self._held_out_captions = {video.id: clip_counts[video.id] for video in videos.held_out}
        self._space = TrainedSpace(streams, blueprint)
        self._origins = {video.id: video.words_from for video in videos.train}
        self._pairs_beyond_features: dict[str, int] = {}
        self.network = self._space.network
        self.card = blueprint.card
        self.video_ids = list(self._origins)
        self.tables = [
            ledger.CLIPS,
            *map(ledger.features_of, streams),
            *map(ledger.visibility_of, corpus.manifest.streams),
        ]

    def prepare(self, *, shows_progress: bool) -> None:
        """Pass over narrated videos that have no visible clip."""
        if self._settings.pairs == "all" or not self._corpus.manifest.seeing_stream:
            return
        unseen = {id for id, origin in self._origins.items() if is_narration(origin)}
        for clips in clip_verdicts(self._corpus, list(unseen)):
            unseen -= set(clips["video_id"].filter(clips["rejection"].is_null()).unique().tolist())
        self.video_ids = [id for id in self.video_ids if id not in unseen]
        if not self.video_ids:
            raise CorpusError("no clip of the training videos is visible: try --pairs all")

    def read(self, video_ids: Collection[str]) -> dict[str, VideoPairs]:
        pairs, found = pairs_of(self._corpus, video_ids, self._settings, self._origins), {}
        for id, rows in whole_videos(self._corpus, self._space.streams, video_ids):
            seconds = seconds_covered(self._space.streams, rows)
            if kept := [pair for pair in pairs[id] if pair.start < seconds]:
                found[id] = condensed(kept, rows, self._space)
            if len(kept) < len(pairs[id]):
                self._pairs_beyond_features[id] = len(pairs[id]) - len(kept)
        return found

    def draw(self, visits: Sequence[Visit[VideoPairs]]) -> PairShare | None:
        count = self._settings.pairs_per_video
        return draw_pairs(visits, count, self._space.network) if visits else None

    def embed(self, share: PairShare | None, pieces: int) -> Sequence[Tensor]:
        if share is None:
            return [NO_ROWS] * (2 + len(Facts._fields))
        network = self._space.network
        sides = network.text_side(share.texts, pieces), network.video_side(share.clips, pieces)
        return [*sides, *share.facts]

    def loss(self, share: PairShare | None, outputs: Sequence[Tensor], pieces: int) -> Tensor:
        facts, settings = Facts(*outputs[2:]), self._settings
        scores = self._space.network.forward(outputs[0], outputs[1], pieces)
        if scores.shape[1] < len(facts.is_new_clip):
            scores = scores.index_select(1, facts.is_new_clip.cumsum(0) - 1)
        weights = pairing_weights(facts, settings)
        if settings.loss == "max-margin":
            return losses.max_margin(scores, weights, margin=settings.margin)
        nce = losses.mil_nce if settings.loss == "mil-nce" else losses.info_nce
        return nce(scores, weights, temperature=settings.temperature)

    def validate(self) -> float:
        """The mean reciprocal rank in percent, which moves more smoothly than any recall."""
        ranks = span_ranks(score_pool(self._space, self._held_out), self._held_out)
        return float(100 * np.mean(1 / ranks.values))

    def finish(self, team: Team) -> None:
        beyond = {
            id: n for own in team.exchange(self._pairs_beyond_features) for id, n in own.items()
        }
        if count := sum(beyond.values()):
            log.warning("Left out %d pairs that begin after their video's features end", count)

    @cached_property
    def _held_out(self) -> Pool:
        captions = np.cumsum(list(self._held_out_captions.values()))
        enough = max(2, int(np.searchsorted(captions, _HELD_OUT_CAPTIONS)))
        return gather_pool(self._corpus, self._space, list(self._held_out_captions)[:enough])


def _new_blueprint(corpus: Corpus, settings: EmbeddingSettings) -> Blueprint:
    streams = [stream_named(corpus, name) for name in settings.features]
    if settings.architecture == "heads":
        streams = streams or [corpus.manifest.seeing_stream or corpus.stream]
        if len(streams) > 1 or not streams[0].is_image_text:
            raise ModelError(
                "heads need the features of one image-text encoder, not "
                f"{' and '.join(s.name for s in streams)}: "
                "train with --preset paper --word-vectors FILE"
            )
        if settings.word_vectors:
            raise UsageError("word vectors are for --architecture words, or --preset paper")
        return new_blueprint(describe_features(corpus, streams), Design())
    if not settings.word_vectors:
        raise UsageError(f"the paper's network needs --word-vectors, such as {GOOGLE_NEWS}")
    vectors = WordVectors.in_file(Path(settings.word_vectors).expanduser())
    words = WordsDesign(vectors, TextRules(), settings.width, settings.width)
    return new_blueprint(
        describe_features(corpus, streams or _default_streams(corpus)), Design(words)
    )


def _default_streams(corpus: Corpus) -> list[Stream]:
    with suppress(ModelError):
        return [stream_named(corpus, name) for name in PAPER_FEATURES]
    return [corpus.stream]
