"""What both architectures share. Each maps texts and excerpts of video into one space."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import normalize

from narravid.models.pieces import sent
from narravid.records import Excerpt
from narravid.spans import rows_in

Pack = tuple[NDArray[Any], ...]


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
    """An input goes three steps, so that training can do the first two on other threads.

    It is condensed, once, to an entry of an array. A batch of entries is packed into arrays of
    numbers. A side of the network embeds those, as tensors, in so many pieces.
    """

    rows_of = staticmethod(rows_in)

    def __init__(self, text_width: int, video_width: int, width: int) -> None:
        super().__init__()
        self.text = GatedUnit(text_width, width)
        self.video = GatedUnit(video_width, width)

    @property
    def device(self) -> torch.device:
        return self.text.linear.weight.device

    def embed_texts(self, texts: Sequence[str]) -> Tensor:
        """(texts, width)"""
        return self.text_side(self.on_device(self.pack_texts(self.condense_texts(texts))))

    @abstractmethod
    def embed_excerpts(self, excerpts: Sequence[Excerpt]) -> Sequence[Tensor]:
        """(rows, width) for each excerpt."""

    @abstractmethod
    def condense_texts(self, texts: Sequence[str]) -> NDArray[Any]: ...

    @abstractmethod
    def condense_excerpts(self, excerpts: Sequence[Excerpt]) -> NDArray[Any]: ...

    @abstractmethod
    def pack_texts(self, texts: NDArray[Any]) -> Pack: ...

    @abstractmethod
    def pack_excerpts(self, excerpts: NDArray[Any]) -> Pack: ...

    @abstractmethod
    def text_side(self, pack: Sequence[Tensor], pieces: int = 1) -> Tensor: ...

    @abstractmethod
    def video_side(self, pack: Sequence[Tensor], pieces: int = 1) -> Tensor: ...

    @abstractmethod
    def forward(self, texts: Tensor, excerpts: Tensor, pieces: int = 1) -> Tensor:
        """(texts, excerpts) cosines, from what the two sides gave."""

    def on_device(self, pack: Pack) -> list[Tensor]:
        return [sent(array, self.device) for array in pack]
