"""An export's folder, in which only files that an earlier export wrote are ever replaced."""

import json
import logging
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from narravid.errors import NarravidError
from narravid.files import DRAFT, replacing
from narravid.filtering import SPLITS
from narravid.locking import lock

log = logging.getLogger(__name__)

RECEIPT = ".narravid-export"
UNFINISHED = ".narravid-unfinished"
_LOCK = ".narravid-lock"


class OutputFolder:
    """Keeps a receipt, one JSON line for each file written: its name, size and time.

    A line is added before its file appears, so a killed export leaves nothing unaccounted for.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.earlier = exported_files(folder)
        self._planned: set[str] = set()

    def plan(self, names: list[str]) -> None:
        """Name the files to come, so that a refusal comes before they are written."""
        self.refuse_foreign(names)
        self._planned.update(names)
        self.folder.mkdir(parents=True, exist_ok=True)

    def refuse_foreign(self, names: Iterable[str]) -> None:
        for name in names:
            path = self.folder / name
            if name not in self.earlier and (path.exists() or path.is_symlink()):
                raise NarravidError(
                    f"{path} is not a file that narravid wrote, or was changed since: "
                    "move it, or export to another folder"
                )

    @contextmanager
    def write(self, name: str) -> Iterator[BinaryIO]:
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        with replacing(self.folder / name) as file:
            yield file
            file.flush()
            self._note(name, (self.folder / name).with_name(DRAFT))

    def put(self, name: str, content: bytes) -> None:
        """Write a file, unless an earlier export left it with this content."""
        if name not in self.earlier or (self.folder / name).read_bytes() != content:
            with self.write(name) as file:
                file.write(content)

    def staged(self, name: str) -> Path:
        """Where a file waits out of sight, across interruptions, until `publish` is called."""
        path = self.folder / UNFINISHED / name
        path.parent.mkdir(parents=True, exist_ok=True)
        return path

    def latest(self, name: str) -> Path | None:
        """The file as this export or an earlier one has left it."""
        if (staged := self.folder / UNFINISHED / name).exists():
            return staged
        return self.folder / name if name in self.earlier else None

    def publish(self, *, supersedes: Callable[[str], object]) -> None:
        """Move the planned files into place, and delete the earlier ones that they supersede."""
        for name in sorted(filter(supersedes, self.earlier - self._planned)):
            (self.folder / name).unlink(missing_ok=True)
            self.earlier.remove(name)
            for folder in Path(name).parents[:-1]:
                with suppress(OSError):  # It is not empty yet.
                    (self.folder / folder).rmdir()
        # An index lies above the files that it lists, and appears after them.
        for name in sorted(self._planned, key=lambda name: -name.count("/")):
            if (staged := self.folder / UNFINISHED / name).exists():
                (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
                self._note(name, staged)
                staged.replace(self.folder / name)
        shutil.rmtree(self.folder / UNFINISHED, ignore_errors=True)

    def finish(self) -> list[Path]:
        """Return the files written."""
        with replacing(self.folder / RECEIPT) as receipt:
            for name in sorted(self.earlier | self._planned):
                receipt.write(_line(name, self.folder / name))
        kinds = {Path(name).suffix for name in self._planned}
        if left := sorted(n for n in self.earlier - self._planned if Path(n).suffix in kinds):
            log.warning("%d files of an earlier export remain, such as %s", len(left), left[0])
        return [self.folder / name for name in sorted(self._planned)]

    def _note(self, name: str, draft: Path) -> None:
        with (self.folder / RECEIPT).open("ab") as receipt:
            receipt.write(_line(name, draft))


@contextmanager
def alone_in(folder: Path, *, wait: bool = False) -> Iterator[None]:
    """Two exports at once would share their drafts, and so mix up their files."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / _LOCK
    while True:
        with path.open("ab") as file:
            with suppress(OSError):  # a mounted bucket has no locks
                if not lock(file, wait=wait):
                    raise NarravidError(f"another export is writing to {folder}: let it finish")
                if not _is_at(file, path):
                    continue  # its last holder has deleted it
            try:
                yield
            finally:
                with suppress(OSError):  # Windows keeps a file that is open.
                    path.unlink()
            return


def _is_at(file: BinaryIO, path: Path) -> bool:
    try:
        return os.path.samestat(os.fstat(file.fileno()), path.stat())
    except FileNotFoundError:
        return False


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
    """Whether a folder holds nothing but exported files and hidden ones."""
    # A split's clips are still no input once a README lies beside their folder.
    roots = [folder, folder.parent] if folder.name in SPLITS else [folder]
    return any(_holds_only_exports(folder, root) for root in roots)


def _holds_only_exports(folder: Path, root: Path) -> bool:
    if not (ours := exported_files(root)):
        return False
    for parent, folders, files in os.walk(folder):
        folders[:] = set(folders) - {UNFINISHED}
        links = [name for name in folders if Path(parent, name).is_symlink()]
        paths = (Path(parent, name) for name in files + links if not name.startswith("."))
        if any(path.relative_to(root).as_posix() not in ours for path in paths):
            return False
    return True


def _line(name: str, path: Path) -> bytes:
    return b"\n" + json.dumps([name, *_stamp(path)]).encode()


def _stamp(path: Path) -> list[int]:
    status = path.stat()
    return [status.st_size, status.st_mtime_ns]
