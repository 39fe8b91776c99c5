"""The space of a trained joint embedding. This imports torch, which a plain search never does."""

from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path

import torch

from narravid.corpus import Corpus
from narravid.digests import digest
from narravid.models.embedding.loading import Blueprint, read_blueprint
from narravid.models.embedding.networks import JointEmbedding
from narravid.models.embedding.pooled_words import PooledWords
from narravid.models.hardware import choose_hardware
from narravid.models.saved import model_digest
from narravid.query.features import fitting_streams
from narravid.query.spaces import Space, encode_texts
from narravid.records import Excerpt, Stream
from narravid.settings import Device
from narravid.vectors import Vectors


class TrainedSpace(Space):
    def __init__(self, streams: Sequence[Stream], blueprint: Blueprint) -> None:
        super().__init__(streams)
        self.network: JointEmbedding = blueprint.network(partial(encode_texts, self.streams[0]))

    def with_raw_text(self) -> Space:
        if not isinstance(self.network, PooledWords):
            return super().with_raw_text()
        raw = copy(self)
        raw.network = copy(self.network)
        raw.network.rules = replace(self.network.rules, content_words_only=False)
        return raw

    def rows_of(self, start: float, end: float, *, rate: float, row_count: int) -> range:
        return self.network.rows_of(start, end, rate=rate, row_count=row_count)

    @torch.inference_mode()
    def embed_texts(self, texts: Sequence[str]) -> Vectors:
        return self.network.embed_texts(texts).cpu().numpy()

    @torch.inference_mode()
    def embed_excerpts(self, excerpts: Sequence[Excerpt]) -> list[Vectors]:
        return [rows.cpu().numpy() for rows in self.network.embed_excerpts(excerpts)]


def open_trained_space(corpus: Corpus, model: Path, device: Device) -> TrainedSpace:
    key = model_digest(model)
    streams = fitting_streams(corpus, _blueprint(model, key).card.features)
    return _space(streams, model, key, choose_hardware(device).device)


@lru_cache(maxsize=1)
def _blueprint(model: Path, key: str) -> Blueprint:
    return read_blueprint(model)


@lru_cache(maxsize=1)
def _space(streams: tuple[Stream, ...], model: Path, key: str, device: Device) -> TrainedSpace:
    space = TrainedSpace(streams, _blueprint(model, key))
    space.network.to(device)
    space.key = digest(key, [stream.key for stream in streams])
    return space
