"""The two architectures. Each maps texts and excerpts of video into one space, and scores them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from itertools import accumulate, chain

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import embedding_bag, normalize, relu
from torch.nn.utils.rnn import pad_sequence

from narravid.models.vector_store import VectorStore
from narravid.models.words import TextRules
from narravid.records import Excerpt
from narravid.spans import rows_in, rows_touched
from narravid.vectors import POOLING_TEMPERATURE, Vectors

# A longer clip is thinned out evenly while training.
_MAX_TRAINING_ROWS = 32


class GatedUnit(nn.Module):
    """A linear map, gated by its own output, to unit length."""

    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.linear = nn.Linear(inputs, outputs)
        self.gate = nn.Linear(outputs, outputs)

    def forward(self, vectors: Tensor) -> Tensor:
        mapped = self.linear(vectors)
        return normalize((mapped * self.gate(mapped).sigmoid()).float(), dim=-1)

    def become_identity(self) -> None:
        nn.init.eye_(self.linear.weight)
        for parameter in (self.linear.bias, self.gate.weight, self.gate.bias):
            nn.init.zeros_(parameter)


class JointEmbedding(nn.Module, ABC):
    rows_of = staticmethod(rows_in)

    def __init__(self, text_width: int, video_width: int, width: int) -> None:
        super().__init__()
        self.text = GatedUnit(text_width, width)
        self.video = GatedUnit(video_width, width)

    @abstractmethod
    def embed_texts(self, texts: Sequence[str]) -> Tensor:
        """(texts, width)"""

    @abstractmethod
    def embed_excerpts(self, excerpts: Sequence[Excerpt]) -> Sequence[Tensor]:
        """(rows, width) for each excerpt."""

    @abstractmethod
    def forward(self, texts: Sequence[str], excerpts: Sequence[Excerpt]) -> Tensor:
        """(texts, excerpts) cosines."""

    def _tensor(self, values: object) -> Tensor:
        return torch.as_tensor(values, device=self.text.linear.weight.device)


class Heads(JointEmbedding):
    """A gated unit over each side of a pretrained encoder. They start as the identity."""

    def __init__(self, width: int, encode: Callable[[Sequence[str]], Vectors]) -> None:
        super().__init__(width, width, width)
        self.text.become_identity()
        self.video.become_identity()
        self.encode = encode

    def embed_texts(self, texts: Sequence[str]) -> Tensor:
        return self.text.forward(self._tensor(self.encode(texts)))

    def embed_excerpts(self, excerpts: Sequence[Excerpt]) -> Sequence[Tensor]:
        frames = self._tensor(np.concatenate([rows for (rows,) in excerpts])).float()
        return torch.split(self.video.forward(frames), [len(rows) for (rows,) in excerpts])

    def forward(self, texts: Sequence[str], excerpts: Sequence[Excerpt]) -> Tensor:
        """As search scores: rows are pooled by how well they fit the text, and normalised."""
        thinned = [(rows[:: -(-len(rows) // _MAX_TRAINING_ROWS)],) for (rows,) in excerpts]
        queries = self.embed_texts(texts)
        rows = pad_sequence(list(self.embed_excerpts(thinned)), batch_first=True)
        # Cosines that differ in the third decimal decide the ranking, which bf16 would blur.
        with torch.autocast(rows.device.type, enabled=False):
            fits = queries @ rows.mT  # (excerpts, texts, rows)
            is_padding = ~rows.any(dim=-1).unsqueeze(1)
            weights = (fits / POOLING_TEMPERATURE).masked_fill(is_padding, -1e4).softmax(dim=-1)
            squared_lengths = (weights @ (rows @ rows.mT) * weights).sum(dim=-1)
            return ((weights * fits).sum(dim=-1) * squared_lengths.clamp(min=1e-12).rsqrt()).T


class PooledWords(JointEmbedding):
    """The paper's: the maximum over projected word vectors, and over each stream's rows."""

    rows_of = staticmethod(rows_touched)

    def __init__(
        self,
        video_width: int,
        word_width: int,
        text_width: int,
        width: int,
        *,
        vectors: VectorStore,
        rules: TextRules,
    ) -> None:
        super().__init__(text_width, video_width, width)
        self.words = nn.Linear(word_width, text_width)
        self.rules = rules
        self._vectors = vectors

    def embed_texts(self, texts: Sequence[str]) -> Tensor:
        spoken = [self.rules.words(text) for text in texts]
        known = self._vectors.get(chain.from_iterable(spoken))
        # Each distinct word is projected once. Number 0 is the padding.
        numbers = {word: number for number, word in enumerate(sorted(known), 1)}
        table = np.stack(
            [np.zeros(self.words.in_features, np.float32), *(known[word] for word in numbers)]
        )
        bags = [self._bag([numbers[word] for word in words if word in known]) for words in spoken]
        pooled = embedding_bag(
            self._tensor(list(chain.from_iterable(bags))),
            relu(self.words(self._tensor(table))).float(),
            self._tensor([0, *accumulate(map(len, bags[:-1]))]),
            mode="max",
        )
        return self.text.forward(pooled)

    def embed_excerpts(self, excerpts: Sequence[Excerpt]) -> Sequence[Tensor]:
        return torch.split(self._embed(excerpts), 1)

    def forward(self, texts: Sequence[str], excerpts: Sequence[Excerpt]) -> Tensor:
        return (self.embed_texts(texts) @ self._embed(excerpts).T).float()

    def _embed(self, excerpts: Sequence[Excerpt]) -> Tensor:
        return self.video.forward(self._tensor(max_pooled(excerpts)))

    def _bag(self, numbers: list[int]) -> list[int]:
        is_padded = self.rules.pools_padding and len(numbers) < self.rules.max_words
        return [*numbers, 0] if is_padded or not numbers else numbers[: self.rules.max_words]


def max_pooled(excerpts: Sequence[Excerpt]) -> Tensor:
    """(excerpts, width): each stream's maximum at unit length, side by side."""
    streams = [
        torch.stack([torch.from_numpy(rows).amax(dim=0).float() for rows in stream])
        for stream in zip(*excerpts, strict=True)
    ]
    return torch.cat([normalize(stream, dim=-1) for stream in streams], dim=-1)
