"""Vectors by their text, in a file of the user's cache that any number of processes may share."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from narravid.digests import digest
from narravid.errors import ModelError
from narravid.vectors import Vectors


@dataclass(frozen=True)
class VectorStore:
    """Keys are digests, so no corpus's text is copied into the cache."""

    folder: Path

    def get(self, texts: Iterable[str]) -> dict[str, Vectors]:
        """The vectors of those texts that have one."""
        by_key = {digest(text): text for text in set(texts)}
        with self._database() as database:
            rows = database.execute(
                "SELECT key, vector FROM vectors WHERE key IN (SELECT value FROM json_each(?))",
                [json.dumps(list(by_key))],
            )
            return {by_key[key]: np.frombuffer(vector, "<f4") for key, vector in rows}

    def add(self, vectors: Iterable[tuple[str, Vectors]]) -> None:
        """A text keeps its first vector."""
        with self._database() as database:
            database.executemany(
                "INSERT OR IGNORE INTO vectors VALUES (?, ?)",
                ((digest(text), vector.astype("<f4").tobytes()) for text, vector in vectors),
            )

    @contextmanager
    def _database(self) -> Iterator[sqlite3.Connection]:
        path = self.folder / "vectors.sqlite"
        try:
            with closing(sqlite3.connect(path, timeout=600)) as database, database:
                database.execute(
                    "CREATE TABLE IF NOT EXISTS vectors (key TEXT UNIQUE, vector BLOB)"
                )
                yield database
        except sqlite3.Error as error:
            raise ModelError(
                f"cannot use {path}: {error}. NARRAVID_CACHE names another folder for the cache"
            ) from error
