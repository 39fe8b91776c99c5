"""An export's folder, in which only files that an earlier export wrote are ever replaced."""

import json
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from narravid.errors import NarravidError
from narravid.files import DRAFT, replacing

log = logging.getLogger(__name__)

RECEIPT = ".narravid-export"


class OutputFolder:
    """Keeps a receipt, one JSON line for each file written: its name, size and time.

    A line is added before its file appears, so a killed export leaves nothing unaccounted for.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._earlier = exported_files(folder)
        self._planned: set[str] = set()

    def plan(self, names: list[str]) -> None:
        """Name every file to come, so that a refusal comes before anything is written."""
        for name in names:
            path = self.folder / name
            if name not in self._earlier and (path.exists() or path.is_symlink()):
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
            with (self.folder / RECEIPT).open("ab") as receipt:
                receipt.write(_line(name, self.folder / DRAFT))

    def finish(self) -> list[Path]:
        """Return the files written."""
        with replacing(self.folder / RECEIPT) as receipt:
            for name in sorted(self._earlier | self._planned):
                receipt.write(_line(name, self.folder / name))
        kinds = {Path(name).suffix for name in self._planned}
        if left := sorted(n for n in self._earlier - self._planned if Path(n).suffix in kinds):
            log.warning("%d files of an earlier export remain, such as %s", len(left), left[0])
        return [self.folder / name for name in sorted(self._planned)]


def exported_files(folder: Path) -> set[str]:
    """The names of the files that are still as an export left them."""
    try:
        lines = (folder / RECEIPT).read_bytes().splitlines()
    except OSError:
        return set()
    names = set()
    for line in lines:
        # A line may have been cut short, and its file may be gone.
        with suppress(OSError, ValueError, TypeError):
            name, *stamp = json.loads(line)
            if stamp == _stamp(folder / name):
                names.add(name)
    return names


def is_export(folder: Path) -> bool:
    """Whether a folder holds nothing but exported files."""
    ours = exported_files(folder)
    return bool(ours) and {path.name for path in folder.iterdir()} <= {RECEIPT, DRAFT, *ours}


def _line(name: str, path: Path) -> bytes:
    return b"\n" + json.dumps([name, *_stamp(path)]).encode()


def _stamp(path: Path) -> list[int]:
    status = path.stat()
    return [status.st_size, status.st_mtime_ns]
