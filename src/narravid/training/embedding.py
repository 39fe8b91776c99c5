"""The course of the joint embedding."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path

import numpy as np
from torch import Tensor

from narravid import ledger
from narravid.corpus import Corpus
from narravid.errors import CorpusError, ModelError, UsageError
from narravid.evaluation.pools import Pool, gather_pool, score_pool
from narravid.evaluation.ranks import span_ranks
from narravid.meter import Meter
from narravid.models.embedding import losses
from narravid.models.embedding.loading import (
    PAPER_FEATURES,
    Blueprint,
    Design,
    WordsDesign,
    new_blueprint,
    read_blueprint,
)
from narravid.models.embedding.networks import Heads
from narravid.models.word_vectors import GOOGLE_NEWS, WordVectors
from narravid.models.words import TextRules
from narravid.query.features import (
    describe_features,
    fitting_streams,
    seconds_covered,
    stream_named,
)
from narravid.query.trained_space import TrainedSpace
from narravid.records import Stream
from narravid.training.course import Course
from narravid.training.pairs import Pair, PairBatch, pair_batch, pairs_of
from narravid.training.settings import EmbeddingSettings
from narravid.training.videos import ExampleReader, Examples, select_videos

log = logging.getLogger(__name__)

_HELD_OUT_CAPTIONS = 4000
_VIDEOS_AT_ONCE = 16


class EmbeddingCourse(Course[PairBatch]):
    metric = "MRR"

    def __init__(self, corpus: Corpus, settings: EmbeddingSettings, start: Path | None) -> None:
        blueprint = read_blueprint(start) if start else _new_blueprint(corpus, settings)
        streams = fitting_streams(corpus, blueprint.card.features)
        self._corpus = corpus
        self._settings = settings
        self._clip_counts = corpus.tables.value_counts(ledger.CLIPS, "video_id")
        self._videos = select_videos(corpus, streams, settings, among=self._clip_counts)
        self._space = TrainedSpace(streams, blueprint)
        origins = {video.id: video.words_from for video in self._videos.train}
        self._pairs_of = partial(pairs_of, corpus, settings=settings, origins=origins)
        self._reader = ExampleReader(corpus, streams, self._pairs_of)
        self._pairs_beyond_features: dict[str, int] = {}
        self.network = self._space.network
        self.card = blueprint.card
        self.video_ids = [video.id for video in self._videos.train]
        self.tables = [
            ledger.CLIPS,
            *map(ledger.features_of, streams),
            *map(ledger.visibility_of, corpus.manifest.streams),
        ]

    def prepare(self, *, shows_progress: bool) -> None:
        """Pass over videos without pairs, and put each text through a pretrained encoder once."""
        ids, kept = self.video_ids, []
        with Meter("Captions", len(ids), "videos", is_shown=shows_progress) as meter:
            for first in range(0, len(ids), _VIDEOS_AT_ONCE):
                pairs = self._pairs_of(group := ids[first : first + _VIDEOS_AT_ONCE])
                kept += [id for id in group if pairs[id]]
                texts = {text for own in pairs.values() for pair in own for text in pair.texts}
                if texts and isinstance(self.network, Heads):
                    self.network.encode(sorted(texts))
                meter.advance(len(group))
        if not kept:
            raise CorpusError("no clip of the training videos is visible: try --pairs all")
        self.video_ids = kept

    def batch(self, video_ids: Sequence[str], random: np.random.Generator) -> PairBatch | None:
        drawn = self.draw(video_ids, random)
        return pair_batch(drawn, self._space, self._settings) if drawn else None

    def draw(
        self, video_ids: Sequence[str], random: np.random.Generator
    ) -> list[tuple[Examples[Pair], Pair]]:
        """Pairs from each video, without replacement."""
        drawn = []
        for video in self._reader.read(video_ids):
            seconds = seconds_covered(self._space.streams, video.rows)
            pairs = [pair for pair in video.items if pair.start < seconds]
            if len(pairs) < len(video.items):
                self._pairs_beyond_features[video.video_id] = len(video.items) - len(pairs)
            chosen = random.permutation(len(pairs))[: self._settings.pairs_per_video]
            drawn += [(video, pairs[number]) for number in chosen]
        return drawn

    def loss(self, batch: PairBatch) -> Tensor:
        scores = self.network(batch.texts, batch.excerpts)
        if len(batch.excerpts) < len(batch.excerpt_of):
            scores = scores.index_select(1, batch.excerpt_of.to(scores.device))
        weights, settings = batch.weights.to(scores.device), self._settings
        if settings.loss == "max-margin":
            return losses.max_margin(scores, weights, margin=settings.margin)
        nce = losses.mil_nce if settings.loss == "mil-nce" else losses.info_nce
        return nce(scores, weights, temperature=settings.temperature)

    def validate(self) -> float:
        """The mean reciprocal rank in percent, which moves more smoothly than any recall."""
        ranks = span_ranks(score_pool(self._space, self._held_out), self._held_out)
        return float(100 * np.mean(1 / ranks.values))

    def finish(self) -> None:
        if count := sum(self._pairs_beyond_features.values()):
            log.warning("Left out %d pairs that begin after their video's features end", count)

    @cached_property
    def _held_out(self) -> Pool:
        ids = [video.id for video in self._videos.held_out]
        captions = np.cumsum([self._clip_counts[id] for id in ids])
        enough = max(2, int(np.searchsorted(captions, _HELD_OUT_CAPTIONS)))
        return gather_pool(self._corpus, self._space, ids[:enough])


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
