"""The spaces in which text meets video. Search, locate and evaluation all score through these."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from narravid.corpus import Corpus
from narravid.digests import digest
from narravid.errors import ModelError, UsageError
from narravid.files import PathLike
from narravid.models.backbones import network_in
from narravid.models.checkpoints import (
    Checkpoint,
    canonical_name,
    find_checkpoint,
    is_file,
    is_folder,
    stream_made_by,
)
from narravid.models.encoder import TextEncoder, text_encoder
from narravid.models.hardware import choose_hardware
from narravid.models.saved import content_digest, is_trained_model
from narravid.query.features import stream_named
from narravid.query.scoring import picture_scores
from narravid.records import Excerpt, Stream
from narravid.settings import Device
from narravid.spans import rows_in
from narravid.vectors import Vectors


class Space:
    """A pretrained image-text encoder's own space, in which the stored rows already lie.

    `device` encodes the texts. The CPU has a few done before an accelerator has started.
    """

    # Names the weights of a space that needs an index of its own.
    key: str | None = None

    def __init__(self, streams: Sequence[Stream], device: Device = "cpu") -> None:
        self.streams = tuple(streams)
        self._device = device

    def with_raw_text(self) -> "Space":
        """The same, without the text rules that the model was trained with."""
        raise UsageError("raw text is for models over word vectors: no other drops any words")

    def rows_of(self, start: float, end: float, *, rate: float, row_count: int) -> range:
        return rows_in(start, end, rate=rate, row_count=row_count)

    def excerpt(self, video: Excerpt, start: float, end: float) -> Excerpt:
        """The part of a whole video's rows that stands for a span."""
        return tuple(
            rows[span.start : span.stop]
            for stream, rows in zip(self.streams, video, strict=True)
            for span in [self.rows_of(start, end, rate=stream.rows_per_second, row_count=len(rows))]
        )

    def embed_texts(self, texts: Sequence[str]) -> Vectors:
        return encode_texts(self.streams[0], texts, self._device)

    def embed_excerpts(self, excerpts: Sequence[Excerpt]) -> list[Vectors]:
        """One or more vectors for each excerpt."""
        return [rows.astype(np.float32) for (rows,) in excerpts]

    def scores(self, excerpt: Vectors, texts: Vectors) -> Vectors:
        """How well one embedded excerpt shows each embedded text."""
        return picture_scores(excerpt, texts)


class S3DSpace(Space):
    """MIL-NCE's: the plain product of a text with the mean of the projected rows."""

    def __init__(self, stream: Stream, weights: Path, weights_digest: str) -> None:
        from narravid.models.backbones import s3d_text

        super().__init__([stream])
        self.key = digest(weights_digest, stream.key)
        self._sides = s3d_text.S3DSpace(weights)

    def embed_texts(self, texts: Sequence[str]) -> Vectors:
        return self._sides.encode_texts(texts)

    def embed_excerpts(self, excerpts: Sequence[Excerpt]) -> list[Vectors]:
        return [self._sides.project(rows).mean(axis=0, keepdims=True) for (rows,) in excerpts]

    def scores(self, excerpt: Vectors, texts: Vectors) -> Vectors:
        return np.asarray(texts @ excerpt[0])


_s3d_space = lru_cache(maxsize=1)(S3DSpace)


def text_side(stream: Stream, device: Device) -> TextEncoder:
    return text_encoder(Checkpoint(stream.encoder, stream.revision), choose_hardware(device))


def encode_texts(stream: Stream, texts: Sequence[str], device: Device = "cpu") -> Vectors:
    """A lone query is not worth a place in the cache."""
    encoder = text_side(stream, device)
    return encoder.encode(texts) if len(texts) == 1 else encoder.encode_once(texts)


def can_see(corpus: Corpus) -> bool:
    """Whether the corpus's latest features come with a way to encode a text."""
    return corpus.has_features and (corpus.stream.is_image_text or corpus.stream.network == "s3d")


def open_space(corpus: Corpus, model: PathLike | None, device: Device = "cpu") -> Space:
    """The space of a trained model, of an encoder, or by default of the latest features."""
    latest = corpus.stream
    name = canonical_name(os.fspath(model)) if model else latest.encoder
    if name == latest.encoder and not can_see(corpus):
        raise ModelError(
            f"the {latest.name} features have no model to encode a query: "
            "search by speech, or name a trained model"
        )
    path = Path(name)
    if is_file(name) and network_in(path) == "s3d":
        stream = stream_named(corpus, "s3d", find_checkpoint(name).revision)
        return _s3d_space(stream, path, content_digest([path]))
    if is_file(name) or (is_folder(name) and is_trained_model(path)):
        from narravid.query.trained_space import open_trained_space

        return open_trained_space(corpus, path, device)
    if made := stream_made_by(name, corpus.manifest.streams):
        return Space([replace(made, encoder=name)], device)
    if model is None:
        raise ModelError(f"{name} has changed since it made the corpus's features: build again")
    raise ModelError(f"{name} does not fit the corpus, whose features are from {latest.encoder}")
