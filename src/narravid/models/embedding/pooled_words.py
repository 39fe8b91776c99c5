"""HowTo100M's architecture."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import embedding_bag, normalize, relu

from narravid.models.embedding.lexicon import NO_WORD, PADDING, Lexicon
from narravid.models.embedding.networks import JointEmbedding, Pack
from narravid.models.pieces import in_pieces
from narravid.models.vector_store import VectorStore
from narravid.models.words import TextRules
from narravid.records import Excerpt, Halves
from narravid.spans import rows_touched


class PooledWords(JointEmbedding):
    """The maximum over projected word vectors, and over each stream's rows."""

    rows_of = staticmethod(rows_touched)

    def __init__(
        self,
        stream_widths: Sequence[int],
        word_width: int,
        text_width: int,
        width: int,
        *,
        vectors: VectorStore,
        rules: TextRules,
    ) -> None:
        super().__init__(text_width, sum(stream_widths), width)
        self.words = nn.Linear(word_width, text_width)
        self.rules = rules
        self._stream_widths = list(stream_widths)
        self._lexicon = Lexicon(vectors, word_width)

    def embed_excerpts(self, excerpts: Sequence[Excerpt]) -> Sequence[Tensor]:
        return torch.split(self.video_side(self.on_device((maxima(excerpts),))), 1)

    def condense_texts(self, texts: Sequence[str]) -> NDArray[Any]:
        """(texts, most words): their numbers in the lexicon."""
        spoken = [self.rules.words(text) for text in texts]
        numbers, limit = self._lexicon.numbers(chain.from_iterable(spoken)), self.rules.max_words
        bags = np.full((len(texts), limit), NO_WORD, np.int32)
        for bag, words in zip(bags, spoken, strict=True):
            known = [numbers[word] for word in words if word in numbers]
            if self.rules.pools_padding or not known:
                known.append(PADDING)
            bag[: len(known)] = known[:limit]
        return bags

    def condense_excerpts(self, excerpts: Sequence[Excerpt]) -> NDArray[Any]:
        return maxima(excerpts)

    def pack_texts(self, texts: NDArray[Any]) -> Pack:
        """The bags and a table of their words, so that each distinct word is projected once."""
        # Numbered as they first appear, which makes the order of sums the same in every run.
        distinct = pa.array(np.append(np.int32(NO_WORD), texts)).dictionary_encode()
        bags = distinct.indices.to_numpy()[1:].reshape(texts.shape).astype(np.int64)
        return bags, self._lexicon.vectors(distinct.dictionary.to_numpy())

    def pack_excerpts(self, excerpts: NDArray[Any]) -> Pack:
        return (excerpts,)

    def text_side(self, pack: Sequence[Tensor], pieces: int = 1) -> Tensor:
        projected = self.words(pack[1]).float()

        def embed(bags: Tensor) -> Tensor:
            pooled = embedding_bag(bags, projected, mode="max", padding_idx=NO_WORD)
            return self.text.forward(relu(pooled))

        return in_pieces(embed, pieces, pack[0])

    def video_side(self, pack: Sequence[Tensor], pieces: int = 1) -> Tensor:
        def embed(clips: Tensor) -> Tensor:
            return self.video.forward(unit_streams(clips, self._stream_widths))

        return in_pieces(embed, pieces, pack[0])

    def forward(self, texts: Tensor, excerpts: Tensor, pieces: int = 1) -> Tensor:
        return (texts @ excerpts.T).float()


def maxima(excerpts: Sequence[Excerpt]) -> Halves:
    """(excerpts, width): the maximum of each stream's rows, side by side."""
    return np.concatenate([_maxima(stream) for stream in zip(*excerpts, strict=True)], axis=1)


def unit_streams(clips: Tensor, widths: list[int]) -> Tensor:
    streams = torch.split(clips, widths, dim=-1)
    return torch.cat([normalize(stream.float(), dim=-1) for stream in streams], dim=-1)


def _maxima(runs: Sequence[Halves]) -> Halves:
    # NumPy is slow with halves. Their bits have the same order, or if negative the reverse.
    bits = [rows.view(np.int16) for rows in runs]
    highest = np.array([np.maximum.reduce(rows) for rows in bits])
    if highest.min() < 0:
        highest = np.where(highest < 0, [np.minimum.reduce(rows) for rows in bits], highest)
    return highest.view(np.float16)
