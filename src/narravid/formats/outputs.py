"""An export's folder, in which only files that an earlier export wrote are ever replaced."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from narravid.errors import NarravidError
from narravid.files import DRAFT, replacing

RECEIPT = ".narravid-export"


class OutputFolder:
    """Keeps a receipt, one JSON line for each file written: its format, name, size and time.

    A line is added before its file appears, so a killed export leaves nothing unaccounted for.
    """

    def __init__(self, folder: Path, format: str) -> None:
        self.folder = folder
        self._format = format
        self._ours = _untouched_files(folder)
        self._planned: set[str] = set()

    def plan(self, names: list[str]) -> None:
        """Name every file to come, so that a refusal comes before anything is written."""
        for name in names:
            path = self.folder / name
            if name not in self._ours and (path.exists() or path.is_symlink()):
                raise NarravidError(
                    f"{path} is not a file that narravid wrote, or was changed since: "
                    "move it, or export to another folder"
                )
        self._planned = set(names)
        self.folder.mkdir(parents=True, exist_ok=True)

    @contextmanager
    def write(self, name: str) -> Iterator[BinaryIO]:
        with replacing(self.folder / name) as file:
            yield file
            file.flush()
            with (self.folder / RECEIPT).open("a", encoding="utf-8") as receipt:
                receipt.write(_line(self._format, name, self.folder / DRAFT))
        self._ours[name] = self._format

    def finish(self) -> list[Path]:
        """Delete what this format wrote for videos that are gone, and return the files written."""
        for name, format in list(self._ours.items()):
            if format == self._format and name not in self._planned:
                (self.folder / name).unlink()
                del self._ours[name]
        with replacing(self.folder / RECEIPT) as receipt:
            for name, format in self._ours.items():
                receipt.write(_line(format, name, self.folder / name).encode())
        return [self.folder / name for name in sorted(self._planned)]


def is_export(folder: Path) -> bool:
    """Whether a folder holds nothing but exported files."""
    try:
        if not (folder / RECEIPT).is_file():
            return False
        ours = {RECEIPT, DRAFT, *_untouched_files(folder)}
        return all(path.name in ours for path in folder.iterdir())
    except OSError:
        return False


def _line(format: str, name: str, path: Path) -> str:
    status = path.stat()
    return "\n" + json.dumps([format, name, status.st_size, status.st_mtime_ns])


def _untouched_files(folder: Path) -> dict[str, str]:
    """The format of each file that is still as the receipt describes it."""
    if not (folder / RECEIPT).is_file():
        return {}
    lines = set((folder / RECEIPT).read_text(encoding="utf-8", errors="replace").splitlines())
    formats = {line.split('"')[1] for line in lines if '"' in line}
    return {
        path.name: format
        for path in folder.iterdir()
        if path.is_file()
        for format in formats
        if _line(format, path.name, path).strip() in lines
    }
