"""Word vectors from a word2vec file, which is read once into the user's cache."""

import gzip
import logging
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Annotated, Self

import numpy as np
from pydantic import Field

from narravid.errors import ModelError
from narravid.models.cache import cached_folder
from narravid.models.saved import content_digest
from narravid.models.vector_store import VectorStore
from narravid.vectors import Vectors

log = logging.getLogger(__name__)

GOOGLE_NEWS = "GoogleNews-vectors-negative300.bin"

_READ_ERRORS = OSError, EOFError, ValueError, zlib.error
_MAX_WIDTH = 2**14
_MAX_WORD_BYTES = 2**10


@dataclass(frozen=True)
class WordVectors:
    """What a model records of its word vectors, which are too large to copy into it."""

    path: str
    digest: Annotated[str, Field(pattern="^[0-9a-f]+$")]
    width: int

    @classmethod
    def in_file(cls, path: Path) -> Self:
        try:
            with _open(path) as file:
                _, width = _header(file)
            return cls(str(path.resolve()), content_digest([path]), width)
        except _READ_ERRORS as error:
            raise _unreadable(path, error) from error

    def store(self, model_folder: Path | None = None) -> VectorStore:
        """The file is looked for where it was, and in the model's folder."""

        def convert(target: Path) -> None:
            was = Path(self.path)
            places = [was, model_folder / was.name] if model_folder else [was]
            found = (p for p in places if p.is_file() and self.in_file(p).digest == self.digest)
            if (path := next(found, None)) is None:
                raise ModelError(
                    f"the model's word vectors, {was}, are gone or changed: put that file back, "
                    "or into the model's folder"
                )
            log.info("Reading %s (%s MB), once", path, f"{path.stat().st_size / 1e6:,.0f}")
            try:
                VectorStore(target).add(_entries(path))
            except _READ_ERRORS as error:
                raise _unreadable(path, error) from error

        return VectorStore(cached_folder("words", self.digest, convert))


def _unreadable(path: Path, error: Exception) -> ModelError:
    reason = getattr(error, "strerror", None) or error
    return ModelError(f"cannot read {path} as word vectors in word2vec's binary format: {reason}")


def _open(path: Path) -> IO[bytes] | gzip.GzipFile:
    return gzip.open(path) if path.suffix == ".gz" else path.open("rb")


def _header(file: IO[bytes] | gzip.GzipFile) -> tuple[int, int]:
    match file.readline(64).split():
        case [count, width] if count.isdigit() and width.isdigit() and 0 < int(width) <= _MAX_WIDTH:
            return int(count), int(width)
    raise ValueError("its first line is not a count and a width")


def _entries(path: Path) -> Iterator[tuple[str, Vectors]]:
    with _open(path) as file:
        count, width = _header(file)
        for _ in range(count):
            word = bytearray()
            while (byte := file.read(1)) not in (b" ", b"") and len(word) < _MAX_WORD_BYTES:
                word += byte
            values = file.read(4 * width)
            if byte != b" " or len(values) < 4 * width:
                raise ValueError("it is cut short or damaged")
            if len(values) > 16 and not values[:64].strip(b"0123456789+-.e \r\n"):
                raise ValueError("it is in the text format")
            yield word.lstrip(b"\n").decode(errors="replace"), np.frombuffer(values, "<f4")
