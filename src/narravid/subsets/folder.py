"""A subset's folder: its videos, and the journal of what became of each that was tried."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Self

from narravid.errors import Cause, NarravidError, Problem
from narravid.files import LITTER
from narravid.sources.journal import Journal
from narravid.sources.named import SUBSET_MARK, is_subset
from narravid.subsets.preparing import Prepared

VIDEOS = "videos"

Outcome = Prepared | Problem


class SubsetFolder:
    """Each outcome is kept with its `origin`, a digest of all that it depends on."""

    def __init__(self, path: Path, journal: Journal) -> None:
        self.path = path
        self.journal = journal
        self.scratch = path / SUBSET_MARK / "scratch"

    @classmethod
    @contextmanager
    def open(cls, path: Path, *, create: bool) -> Iterator[Self]:
        if not is_subset(path):
            if not create:
                raise NarravidError(f"{path} is not a subset: it has no {SUBSET_MARK}")
            if any(file.name not in LITTER for file in path.glob("*")):
                raise NarravidError(f"{path} holds other files and is no subset: name a new folder")
        with Journal.open(path / SUBSET_MARK / "journal.jsonl", output=path) as journal:
            folder = cls(path, journal)
            shutil.rmtree(folder.scratch, ignore_errors=True)
            folder.scratch.mkdir()
            try:
                yield folder
            finally:
                shutil.rmtree(folder.scratch, ignore_errors=True)

    def video(self, id: str) -> Path:
        return self.path / VIDEOS / f"{id}.mp4"

    def has_video(self, id: str, origin: str, prepared: Prepared) -> bool:
        path = self.video(id)
        is_whole = os.path.isfile(path) and path.stat().st_size == prepared.bytes
        return is_whole and self.journal.get(f"{id}/") == origin

    def recall(self, id: str, origin: str) -> Outcome | None:
        if not (noted := self.journal.get(f"{id}/{origin}")):
            return None
        if "cause" in noted:
            return Problem(Cause(noted["cause"]), noted["message"])
        return Prepared(**noted)

    def note(self, id: str, origin: str, outcome: Outcome) -> None:
        self.journal.put(f"{id}/{origin}", asdict(outcome))

    def forget(self, id: str, origin: str) -> None:
        if self.journal.get(key := f"{id}/{origin}"):
            self.journal.put(key, None)

    def admit(self, id: str, origin: str, draft: Path) -> None:
        """Move a finished video into place. The journal knows it for ours before it appears."""
        path = self.video(id)
        if os.path.lexists(path) and not self.journal.get(f"{id}/"):
            raise NarravidError(f"{path} is not a file that narravid wrote: move it away")
        self.journal.put(f"{id}/", origin)
        path.parent.mkdir(exist_ok=True)
        draft.replace(path)
