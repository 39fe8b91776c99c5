"""Giving a network many items at once: as many as fit, and the next while it works on these."""

import logging
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from tokenizers import Encoding

from narravid.batching import batched, one_ahead
from narravid.errors import ModelError
from narravid.models.hardware import Hardware
from narravid.models.runtime import Network
from narravid.workers import thread_count

log = logging.getLogger(__name__)

T = TypeVar("T")

# PyTorch's allocator, CUDA itself, cuBLAS and cuDNN each say it in their own way.
_NO_MEMORY = ("out of memory", "_ALLOC_FAILED", "_ALLOCATION_FAILED")


def ahead(items: Iterator[T], hardware: Hardware) -> Iterator[T]:
    """The same items. While a network works on one, a spare thread makes the next."""
    return items if hardware.device == "cpu" and thread_count() == 1 else one_ahead(items)


def is_out_of_memory(error: RuntimeError) -> bool:
    return any(sign in str(error) for sign in _NO_MEMORY)


class Backoff:
    """Splits batches into parts of `size`, which is halved for good whenever memory runs out."""

    def __init__(self, size: int = sys.maxsize) -> None:
        self.size = size

    def __call__(self, function: Callable[..., T], *columns: Any) -> list[T]:
        """What `function` returns for each part. The columns are of one length."""
        results, done = [], 0
        while size := min(self.size, len(columns[0]) - done):
            try:
                results.append(function(*(column[done : done + size] for column in columns)))
                done += size
            except RuntimeError as error:
                if not is_out_of_memory(error):
                    raise
                if size == 1:
                    raise ModelError(
                        "the GPU has too little free memory even for a batch of one: use fewer "
                        "workers or a smaller model, or the device cpu"
                    ) from error
                self.size = size // 2
                log.debug("Out of memory: batches now hold %d items", self.size)
        return results


def per_token(
    network: Network,
    encodings: Sequence[Encoding],
    *,
    pad_id: int,
    batch_size: int,
    with_segments: bool = False,
) -> list[NDArray[np.float32]]:
    """The (tokens, outputs) array of each sequence. Like lengths share a batch, to save padding."""
    by_length = sorted(range(len(encodings)), key=lambda index: len(encodings[index]))
    outputs = {}
    for batch in batched(by_length, batch_size):
        members = [encodings[index] for index in batch]
        inputs = [
            padded([member.ids for member in members], pad_id),
            padded([member.attention_mask for member in members], 0),
        ]
        if with_segments:
            inputs.append(padded([member.type_ids for member in members], 0))
        for index, output in zip(batch, network(*inputs), strict=True):
            outputs[index] = output[: len(encodings[index])]
    return [outputs[index] for index in range(len(encodings))]


def padded(rows: Sequence[list[int]], fill: int, length: int | None = None) -> NDArray[np.int64]:
    length = length or max(map(len, rows))
    return np.array([row + [fill] * (length - len(row)) for row in rows], dtype=np.int64)
