"""DistilBERT's layers over packed tokens. Attention alone needs padding, and gets it briefly.

The video-question transformer has the same layers. Their names are those of the published weights.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn.functional import gelu, scaled_dot_product_attention

from narravid.models.pieces import sent
from narravid.models.vqa.design import Sizes
from narravid.models.vqa.dropout import Dropout


class Packing(NamedTuple):
    """For each token, the number of its sequence and its place in that."""

    sequences: NDArray[np.int64]
    places: NDArray[np.int64]

    @classmethod
    def of(cls, lengths: Sequence[int]) -> Self:
        counts = np.array(lengths, np.int64)
        sequences = np.arange(len(counts)).repeat(counts)
        return cls(sequences, np.arange(len(sequences)) - (counts.cumsum() - counts)[sequences])


class Grid:
    """Where packed tokens lie when each sequence is padded to the longest."""

    def __init__(self, packing: Packing, device: torch.device) -> None:
        self._shape = int(packing.sequences.max()) + 1, int(packing.places.max()) + 1
        self.cells = sent(packing.sequences * self._shape[1] + packing.places, device)
        self.is_token = self.padded(torch.ones_like(self.cells, dtype=torch.bool))

    def padded(self, tokens: Tensor) -> Tensor:
        cells = tokens.new_zeros(self._shape[0] * self._shape[1], *tokens.shape[1:])
        return torch.unflatten(cells.index_copy_(0, self.cells, tokens), 0, self._shape)


def layer_norm(width: int) -> nn.LayerNorm:
    return nn.LayerNorm(width, eps=1e-12)


class Attention(nn.Module):
    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.q_lin, self.k_lin, self.v_lin, self.out_lin = (
            nn.Linear(sizes.width, sizes.width) for _ in range(4)
        )
        self._heads = sizes.heads

    def forward(
        self, tokens: Tensor, grid: Grid, dropout: Dropout, wanted: Tensor | slice
    ) -> Tensor:
        queries, keys, values = (
            grid.padded(linear(tokens)).unflatten(-1, (self._heads, -1)).transpose(1, 2)
            for linear in (self.q_lin, self.k_lin, self.v_lin)
        )
        is_token = grid.is_token[:, None, None]
        if dropout.rate:
            logits = queries @ keys.mT * keys.shape[-1] ** -0.5
            weights = logits.masked_fill(~is_token, -torch.inf).softmax(dim=-1)
            # By key and then by head, so that a token's draws do not depend on the padding.
            draws = grid.padded(dropout.kept(keys.shape[2] * self._heads))
            kept = torch.unflatten(draws, -1, (-1, self._heads)).permute(0, 3, 1, 2)
            mixed = dropout.applied(weights, kept) @ values
        else:
            mixed = scaled_dot_product_attention(queries, keys, values, is_token)
        cells = mixed.transpose(1, 2).reshape(-1, tokens.shape[1])
        return self.out_lin.forward(cells.index_select(0, grid.cells[wanted]))


class Layer(nn.Module):
    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.attention = Attention(sizes)
        self.sa_layer_norm = layer_norm(sizes.width)
        self.ffn = nn.ModuleDict(
            {
                "lin1": nn.Linear(sizes.width, sizes.hidden),
                "lin2": nn.Linear(sizes.hidden, sizes.width),
            }
        )
        self.output_layer_norm = layer_norm(sizes.width)

    def forward(
        self, tokens: Tensor, grid: Grid, dropout: Dropout, wanted: Tensor | slice
    ) -> Tensor:
        tokens = self.sa_layer_norm(tokens[wanted] + self.attention(tokens, grid, dropout, wanted))
        fed = self.ffn["lin2"](gelu(self.ffn["lin1"](tokens)))
        return self.output_layer_norm.forward(tokens + dropout(fed, wanted))


class Transformer(nn.Module):
    def __init__(self, sizes: Sizes) -> None:
        super().__init__()
        self.layer = nn.ModuleList(Layer(sizes) for _ in range(sizes.layers))

    def forward(
        self, tokens: Tensor, packing: Packing, dropout: Dropout, wanted: Tensor | None = None
    ) -> Tensor:
        """The states of the `wanted` tokens. The last layer spends little on the others."""
        grid, every = Grid(packing, tokens.device), slice(None)
        for number, layer in enumerate(self.layer, 1):
            is_last = number == len(self.layer) and wanted is not None
            tokens = layer(tokens, grid, dropout, wanted if is_last else every)
        return tokens
