"""Telling which known video a file is, when files have been moved, renamed, swapped or linked."""

import os
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import takewhile
from operator import eq
from pathlib import Path

from narravid.corpus import CorpusWriter
from narravid.digests import file_digest
from narravid.ledger import MEDIA
from narravid.records import FileState, Media
from narravid.sources import FoundVideo


class Identities:
    """Content decides first, and the path only where the content is new."""

    def __init__(self, corpus: CorpusWriter) -> None:
        self._corpus = corpus
        self._files = {s.id: s.file for s in corpus.sources.values() if s.file}
        self._by_path = {file.path: id for id, file in self._files.items()}

    def match(self, videos: Sequence[FoundVideo]) -> dict[FoundVideo, str | None]:
        """Each file's id, or None for a new video. A link to a known file is left out."""
        matches: dict[FoundVideo, str | None] = {}
        unsettled = []
        for video in videos:
            id = self._by_path.get(str(video.path))
            if id and stamp(self._files[id]) == stamp(video):
                matches[video] = id
            else:
                unsettled.append(video)
        in_place, displaced = self._whereabouts({video.size for video in unsettled})
        for video in unsettled:
            if os.path.realpath(video.path) not in in_place or str(video.path) in self._by_path:
                matches[video] = self._claim(video, displaced[video.size])
        claimed = set(matches.values())
        for video in unsettled:
            if (id := self._by_path.get(str(video.path))) and id not in claimed:
                matches[video] = matches[video] or id
        return matches

    def _whereabouts(self, sizes: set[int]) -> tuple[set[str], dict[int, dict[str, Path]]]:
        """Of known videos of these sizes: the untouched ones' real paths, and the rest by size."""
        in_place = set()
        displaced: dict[int, dict[str, Path]] = defaultdict(dict)
        for id, file in self._files.items():
            if file.size not in sizes:
                continue
            if _is_untouched(file):
                in_place.add(os.path.realpath(file.path))
            else:
                displaced[file.size][id] = Path(file.path)
        return in_place, displaced

    def _claim(self, video: FoundVideo, candidates: dict[str, Path]) -> str | None:
        """Take from the candidates the one with this file's content."""
        if all(path == video.path for path in candidates.values()):
            return None  # its path will settle it, without reading the file
        try:
            content = file_digest(video.path)
        except OSError:
            return None
        # One that was never opened has no digest, and is known by its name.
        same = [
            id
            for id, path in candidates.items()
            if (
                self._digests[id] == content
                if id in self._digests
                else path.name == video.path.name
            )
        ]
        if not same:
            return None
        # Of identical copies, each goes to the one whose path ends most like its own.
        id = max(same, key=lambda id: _shared_ending(candidates[id], video.path))
        del candidates[id]
        return id

    @cached_property
    def _digests(self) -> dict[str, str]:
        return {id: media.digest for id, media in self._corpus.tables.records(MEDIA, Media)}


def stamp(file: FileState | FoundVideo | None) -> tuple[int, int] | None:
    return (file.size, file.modified_ns) if file else None


def _is_untouched(file: FileState) -> bool:
    try:
        status = Path(file.path).stat()
    except OSError:
        return False
    return (status.st_size, status.st_mtime_ns) == stamp(file)


def _shared_ending(one: Path, other: Path) -> int:
    return sum(takewhile(bool, map(eq, reversed(one.parts), reversed(other.parts))))
