"""What a long job has settled and which files it wrote, so that it can go on after any stop."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, Self

from narravid.errors import NarravidError
from narravid.files import replacing, writing
from narravid.locking import lock


class Journal:
    """Values by key, kept as one JSON line for each change. The last line for a key counts."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._values: dict[str, Any] = {}
        file.seek(0)
        for line in file:
            with suppress(ValueError, TypeError):  # a kill can cut a line short
                key, value = json.loads(line)
                self._values[key] = value

    @classmethod
    @contextmanager
    def open(cls, path: Path, *, output: Path) -> Iterator[Self]:
        """Lock the journal, and so the `output` that it stands for."""
        with writing(output):
            path.parent.mkdir(parents=True, exist_ok=True)
        with writing(output), path.open("a+b") as file:
            if not lock(file):
                raise NarravidError(f"{output} is being written by another process")
            yield cls(file)

    def get(self, key: str) -> Any:
        return self._values.get(key)

    def put(self, key: str, value: Any) -> None:
        line = json.dumps([key, value]).encode()
        self._file.write(b"\n" + line)
        self._file.flush()
        self._values[key] = json.loads(line)[1]

    def may_write(self, path: Path) -> bool:
        """Whether there is no such file, or one just as `write` left it."""
        return not path.exists() or self._content(path) in (self.get(f"file/{path.name}") or ())

    def check(self, path: Path) -> None:
        if not self.may_write(path):
            raise NarravidError(
                f"{path} is not a file that narravid wrote, or was changed since: move it away"
            )

    def write(self, path: Path, text: str) -> None:
        self.check(path)
        data = text.encode(errors="surrogateescape")
        old, new = self._content(path), hashlib.sha256(data).hexdigest()
        if new != old:
            # Noted first, so that the file is known for ours wherever a kill comes.
            self.put(f"file/{path.name}", [old, new] if old else [new])
            with replacing(path) as file:
                file.write(data)

    @staticmethod
    def _content(path: Path) -> str | None:
        return hashlib.sha256(path.read_bytes()).hexdigest() if path.is_file() else None
