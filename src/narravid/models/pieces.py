"""Getting a training batch onto a device without waiting for it, and through too little memory."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor
from torch.utils.checkpoint import checkpoint

T = TypeVar("T")

# Stands for no rows, of any width and type.
NO_ROWS = torch.empty(0)


def sent(values: ArrayLike, device: torch.device) -> Tensor:
    """A copy to a GPU waits for all that the GPU has yet to do, unless it is from pinned memory."""
    tensor = torch.from_numpy(array := np.asarray(values))
    if device.type != "cuda":
        return tensor.to(device)
    pinned = torch.empty(tensor.shape, dtype=tensor.dtype, pin_memory=True)
    # torch would start a team of threads for each thread that copies.
    np.copyto(pinned.numpy(), array)
    return pinned.to(device, non_blocking=True)


def part_of(count: int, number: int, parts: int) -> slice:
    """One of nearly equal runs. The first is never shorter than another."""
    return slice(-(-count * number // parts), -(-count * (number + 1) // parts))


def by_piece(function: Callable[..., T], pieces: int, *items: Tensor | Sequence[Any]) -> list[T]:
    """Call a function on each piece of the items, with the memory of one piece at a time.

    Only the results are kept, and the backward pass works out the rest again.
    """
    if (pieces := min(pieces, max(map(len, items)))) <= 1:
        return [function(*items)] if pieces else []
    parts = ([own[part_of(len(own), n, pieces)] for own in items] for n in range(pieces))
    return [checkpoint(function, *own, use_reentrant=False) for own in parts]


def in_pieces(
    function: Callable[..., Tensor], pieces: int, items: Tensor | Sequence[Any]
) -> Tensor:
    """`function(items)`, which treats each item by itself."""
    return stacked(by_piece(function, pieces, items))


def stacked(parts: Iterable[Tensor]) -> Tensor:
    filled = [part for part in parts if len(part)] or [NO_ROWS]
    return torch.cat(filled) if len(filled) > 1 else filled[0]
