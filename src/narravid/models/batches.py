"""Running token sequences of many lengths through a network."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from tokenizers import Encoding

from narravid.models.runtime import Network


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
    for first in range(0, len(by_length), batch_size):
        batch = by_length[first : first + batch_size]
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
