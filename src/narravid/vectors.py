"""Small array functions that features, search and the text models share."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Vectors = NDArray[np.float32]

# How sharply the rows that fit a query outweigh the rest of their span.
POOLING_TEMPERATURE = 0.05


def unit(vectors: ArrayLike) -> Vectors:
    """Scale along the last axis to length 1. Zeros stay zeros."""
    vectors = np.asarray(vectors, dtype=np.float32)
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / np.maximum(lengths, 1e-12), dtype=np.float32)


def softmax(logits: Vectors, axis: int = -1) -> Vectors:
    weights = np.exp(logits - logits.max(axis=axis, keepdims=True))
    return np.asarray(weights / weights.sum(axis=axis, keepdims=True), dtype=np.float32)
