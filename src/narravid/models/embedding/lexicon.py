"""The word vectors that a network has met, by number."""

from collections.abc import Iterable, Mapping
from threading import Lock

import numpy as np
from numpy.typing import NDArray

from narravid.models.vector_store import VectorStore
from narravid.vectors import Vectors

NO_WORD = 0
# A word whose vector is 0.
PADDING = 1


class Lexicon:
    """It holds only words that have a vector, so it never outgrows the file of those."""

    def __init__(self, store: VectorStore, width: int) -> None:
        self._store = store
        self._numbers: dict[str, int] = {}
        self._vectors = np.zeros((PADDING + 1, width), np.float32)
        self._lock = Lock()

    def numbers(self, words: Iterable[str]) -> Mapping[str, int]:
        """Has at least those of these words that have a vector. The numbers depend on chance."""
        if new := {word for word in words if word not in self._numbers}:
            found = self._store.get(new)
            with self._lock:
                for word in found:
                    if word not in self._numbers:
                        self._add(word, found[word])
        return self._numbers

    def vectors(self, numbers: NDArray[np.int32]) -> Vectors:
        return self._vectors[numbers]

    def _add(self, word: str, vector: Vectors) -> None:
        if (number := PADDING + 1 + len(self._numbers)) == len(self._vectors):
            self._vectors = np.pad(self._vectors, [(0, number), (0, 0)])
        self._vectors[number] = vector
        self._numbers[word] = number
