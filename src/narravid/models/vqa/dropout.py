"""Dropout that depends on a token's own seed, and not on the rest of its batch or on the device.

So a batch has the same gradients however it is split. It is also quicker than drawing anew.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from narravid.models.pieces import sent

_STARTS = 2**20
# The golden ratio's and the root of 2's fractions of that, whose multiples stay far apart.
_NEXT_PLACE = 648_055
_NEXT_USE = 434_333


class Dropout:
    """For one pass over some tokens. Each reads its own stretch of a long tape of random draws."""

    def __init__(
        self,
        rate: float,
        seeds: Sequence[int],
        sequences: NDArray[np.int64],
        places: NDArray[np.int64],
        device: torch.device,
    ) -> None:
        """A seed for each sequence, and for each token its sequence and its place in that."""
        self.rate = rate
        self._shift = 0
        if rate:
            starts = np.array(seeds)[sequences] % _STARTS + places * _NEXT_PLACE
            self._starts = sent(starts % _STARTS, device)

    def __call__(self, tokens: Tensor, wanted: Tensor | slice = slice(None)) -> Tensor:
        return self.applied(tokens, self.kept(tokens.shape[1], wanted)) if self.rate else tokens

    def kept(self, width: int, wanted: Tensor | slice = slice(None)) -> Tensor:
        """(tokens, width), and another at each call. A greater width only adds columns."""
        self._shift = (self._shift + _NEXT_USE) % _STARTS
        tape = _tape(self.rate, self._starts.device)
        return tape[self._shift :].unfold(0, width, 1)[self._starts[wanted]]

    def applied(self, values: Tensor, kept: Tensor) -> Tensor:
        return torch.where(kept, values, 0).mul_(1 / (1 - self.rate) if self.rate < 1 else 0)


@lru_cache(maxsize=2)
def _tape(rate: float, device: torch.device) -> Tensor:
    return sent(np.random.default_rng(0).random(4 * _STARTS, np.float32) >= rate, device)
