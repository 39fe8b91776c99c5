"""An extractive question-answering model, which scores the spans of a sentence as answers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from narravid.models.batches import per_token
from narravid.models.checkpoints import find_checkpoint
from narravid.models.hardware import Hardware
from narravid.models.runtime import loading
from narravid.vectors import Vectors, softmax
from narravid.workers import loaded_once

_MAX_TOKENS = 256


@dataclass(frozen=True, slots=True)
class SpanBeliefs:
    """Where in a sentence the answer to a question begins and ends. All are (tokens, 2)."""

    characters: NDArray[np.int64]
    probabilities: Vectors

    def overlap(self, start: int, end: int) -> float:
        """The expected F1, over characters, between the answer and [start, end)."""
        starts, ends = self.characters[:, :1], self.characters[:, 1]
        weights = np.triu(np.outer(*self.probabilities.T))
        shared = np.maximum(0, np.minimum(ends, end) - np.maximum(starts, start))
        f1 = 2 * shared / np.maximum(1, ends - starts + end - start)
        return float((weights * f1).sum() / max(weights.sum(), 1e-9))

    def likeliest(self, start: int, end: int, *, max_tokens: int) -> tuple[int, int]:
        """The characters of the best answer that lies within [start, end)."""
        is_inside = (self.characters[:, :1] >= start) & (self.characters[:, 1:] <= end)
        weights = np.tril(np.triu(np.outer(*(self.probabilities * is_inside).T)), max_tokens - 1)
        first, last = np.unravel_index(weights.argmax(), weights.shape)
        return int(self.characters[first, 0]), int(self.characters[last, 1])


class Reader:
    def __init__(self, name: str, hardware: Hardware) -> None:
        with loading(find_checkpoint(name), "reader", hardware) as model:
            self._pad_id: int = model.facts()["pad_id"]
            self._tokenizer = model.tokenizer()
            self._network = model.network("reader")
        self._tokenizer.enable_truncation(_MAX_TOKENS)
        self._batch_size = 16 if hardware.device == "cpu" else 256

    def read(self, pairs: Sequence[tuple[str, str]]) -> list[SpanBeliefs]:
        """Beliefs for each (question, sentence)."""
        encodings = self._tokenizer.encode_batch(list(pairs))
        outputs = per_token(
            self._network,
            encodings,
            pad_id=self._pad_id,
            batch_size=self._batch_size,
            with_segments=True,
        )
        beliefs = []
        for encoding, logits in zip(encodings, outputs, strict=True):
            in_sentence = np.array([part == 1 for part in encoding.sequence_ids])
            characters = np.array(encoding.offsets)[in_sentence]
            beliefs.append(SpanBeliefs(characters, softmax(logits, axis=0)[in_sentence]))
        return beliefs


reader = loaded_once(Reader)
