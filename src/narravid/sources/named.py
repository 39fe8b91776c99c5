"""Sorting what a user names into videos on disk, lists and addresses."""

import logging
import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from narravid.errors import InputError, NarravidError, UsageError
from narravid.files import PathLike
from narravid.records import Source
from narravid.sources.addresses import as_address
from narravid.sources.folders import FoundVideo, find_videos
from narravid.sources.lists import LIST_EXTENSIONS, read_names, read_video_list, source_named

log = logging.getLogger(__name__)

T = TypeVar("T")

# The hidden folder in which a subset keeps its journal.
SUBSET_MARK = ".narravid-subset"

_IGNORED_FILES_NAMED = 10


@dataclass(frozen=True)
class Named:
    """Lists are read on demand. They and `addresses` may still hold credentials."""

    videos: list[FoundVideo]
    lists: list[Path]
    addresses: list[str]

    def __bool__(self) -> bool:
        return bool(self.videos or self.lists or self.addresses)

    def listed_names(self) -> Iterator[str]:
        yield from self.addresses
        for path in self.lists:
            yield from _read(path, read_names)

    def listed_videos(self) -> Iterator[Source]:
        yield from map(source_named, self.addresses)
        for path in self.lists:
            yield from _read(path, read_video_list)


def sort_sources(
    sources: PathLike | Iterable[PathLike], *, exclude: Callable[[Path], bool]
) -> Named:
    """Find the videos on disk, but not in subsets or `exclude`d folders below those named."""
    paths, lists, addresses = [], [], []
    for source in [sources] if isinstance(sources, str | os.PathLike) else sources:
        text, path = os.fspath(source), Path(source)
        if not os.path.exists(path) and (address := as_address(text.strip())):
            addresses.append(address)
        elif re.match(r"\w+://", text):
            raise UsageError("an address must begin with http:// or https:// and a host")
        elif path.suffix.lower() in LIST_EXTENSIONS and os.path.isfile(path):
            lists.append(path)
        else:
            paths.append(path)
    scan = find_videos(paths, exclude=lambda folder: is_subset(folder) or exclude(folder))
    for path, problem in scan.ignored[:_IGNORED_FILES_NAMED]:
        log.warning("Ignored %s (%s)", path, problem)
    if (more := len(scan.ignored) - _IGNORED_FILES_NAMED) > 0:
        log.warning("Ignored %d more files", more)
    named = Named(scan.videos, lists, addresses)
    if paths and not named:
        raise NarravidError(f"no videos found in {', '.join(map(str, paths))}")
    return named


def is_subset(folder: Path) -> bool:
    return os.path.exists(folder / SUBSET_MARK)


def _read(path: Path, reader: Callable[[Path], Iterator[T]]) -> Iterator[T]:
    try:
        rows = reader(path)
        if (first := next(rows, None)) is None:
            raise NarravidError(f"{path} lists no videos")
        yield first
        yield from rows
    except InputError as error:
        raise NarravidError(f"cannot read the list {path}: {error.problem.message}") from error
