"""Writing a file so that it appears whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from narravid.errors import NarravidError

PathLike = str | os.PathLike[str]

DRAFT = ".narravid-draft"
# What systems leave in a folder that its owner takes for empty.
LITTER = frozenset({".DS_Store", "lost+found"})


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """One writer per folder: the draft has a fixed name, so a killed run's is reused, not left."""
    draft = path.with_name(DRAFT)
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


@contextmanager
def writing(output: Path) -> Iterator[None]:
    """A full disk or a closed folder gets a message that names the output."""
    try:
        yield
    except OSError as error:
        raise NarravidError(f"cannot write {output}: {error.strerror or error}") from error
