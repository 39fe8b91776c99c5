"""Small array functions that features, search and the text models share."""

from collections.abc import Iterator
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

Vectors = NDArray[np.float32]

# How sharply the rows that fit a query outweigh the rest of their span.
POOLING_TEMPERATURE = 0.05
_ROWS_AT_ONCE = 512


class Rows(Protocol):
    """A video's feature rows, which may be too many to hold at once."""

    def __len__(self) -> int: ...

    def __getitem__(self, span: slice, /) -> NDArray[np.float16]: ...


def pieces(count: int) -> Iterator[slice]:
    """Cut `count` rows into runs that are short enough to work on."""
    return (slice(first, first + _ROWS_AT_ONCE) for first in range(0, count, _ROWS_AT_ONCE))


def unit(vectors: ArrayLike) -> Vectors:
    """Scale along the last axis to length 1. Zeros stay zeros."""
    vectors = np.asarray(vectors, dtype=np.float32)
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-12), dtype=np.float32)


def unit_rows(rows: Rows, span: range | slice) -> Vectors:
    return unit(rows[span.start : span.stop])


def softmax(logits: Vectors, axis: int = -1) -> Vectors:
    weights = np.exp(logits - logits.max(axis=axis, keepdims=True))
    return np.asarray(weights / weights.sum(axis=axis, keepdims=True), dtype=np.float32)
