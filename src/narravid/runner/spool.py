"""Files that carry a long video's rows and records, so that no process holds them all."""

import pickle
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, Self
from uuid import uuid4

import numpy as np

from narravid.batching import batched
from narravid.errors import CorpusError
from narravid.records import FeatureBlock, Halves

_RECORDS_AT_ONCE = 32


@dataclass(frozen=True)
class RowFile:
    """Feature rows that are read a slice at a time. A memory map would keep all that it read."""

    path: Path
    count: int
    width: int

    @classmethod
    def write(cls, path: Path, blocks: Iterable[FeatureBlock]) -> Self:
        """The blocks may come in any order."""
        count = width = 0
        with _writing(path, "wb") as file:
            for block in blocks:
                file.seek(block.first_row * block.rows[0].nbytes)
                file.write(block.rows.tobytes())
                count, width = count + len(block.rows), block.rows.shape[1]
        return cls(path, count, width)

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, span: slice) -> Halves:
        first, stop, _ = span.indices(self.count)
        offset = first * self.width * np.float16().itemsize
        values = np.fromfile(self.path, np.float16, (stop - first) * self.width, offset=offset)
        return values.reshape(-1, self.width)


@dataclass(frozen=True)
class RecordFile:
    """Records that a worker writes as it makes them, and that the driver reads as it commits."""

    path: Path
    parts: int

    @classmethod
    def write(cls, folder: Path, records: Iterable[Any]) -> Self:
        """The file's name is new, since a worker that was given up for lost may be writing too."""
        path, parts = folder / uuid4().hex, 0
        for part in batched(records, _RECORDS_AT_ONCE):
            with _writing(path, "ab") as file:
                pickle.dump(part, file)
            parts += 1
        return cls(path, parts)

    def __iter__(self) -> Iterator[Any]:
        if self.parts:
            with self.path.open("rb") as file:
                for _ in range(self.parts):
                    yield from pickle.load(file)


@contextmanager
def _writing(path: Path, mode: str) -> Iterator[IO[bytes]]:
    """A full disk is no video's fault."""
    try:
        with path.open(mode) as file:
            yield file
    except OSError as error:
        raise CorpusError(f"cannot write the corpus: {path}: {error.strerror}") from error
