"""Finding the videos in folders, each once and with its own sidecars."""

import os
import stat
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from narravid.errors import Cause, Problem, UsageError
from narravid.records import FileState
from narravid.sources.listing import Listing, unreadable
from narravid.sources.names import owner_names


@dataclass(frozen=True, slots=True)
class FoundVideo:
    """A video file. Its path has the folder resolved and the file's own name kept."""

    path: Path
    size: int
    modified_ns: int
    subtitles: tuple[FileState, ...]
    info: FileState | None

    @property
    def file(self) -> FileState:
        return FileState(str(self.path), self.size, self.modified_ns)


@dataclass(frozen=True, slots=True)
class Scan:
    """The videos found, and the files that a user might have expected to be used; both sorted."""

    videos: list[FoundVideo]
    ignored: list[tuple[Path, Problem]]


def find_videos(sources: Iterable[Path], *, exclude: Callable[[Path], bool]) -> Scan:
    """Find the videos in files and folders. `exclude` says which folders below them to skip."""
    folders: list[Path] = []
    named: dict[Path, list[str]] = defaultdict(list)
    resolve = cache(Path.resolve)  # a million files may share one folder
    for source in sources:
        try:
            is_folder = stat.S_ISDIR(source.stat().st_mode)
        except OSError as error:
            raise UsageError(f"cannot read {source}: {error.strerror}") from error
        if is_folder:
            folders.append(source.resolve())
        else:
            named[resolve(source.parent)].append(source.name)
    return _Scanner(named).scan(folders, exclude)


class _Scanner:
    """Lists each folder at most once, and notes what it cannot use."""

    def __init__(self, named: dict[Path, list[str]]) -> None:
        self.named = named
        self.listings: dict[Path, Listing] = {}
        self.ignored: dict[Path, Problem] = {}

    def scan(self, roots: list[Path], exclude: Callable[[Path], bool]) -> Scan:
        by_real_path: dict[str, list[FoundVideo]] = defaultdict(list)
        for folder, names in [*self._walk(roots, exclude), *self.named.items()]:
            for name in names:
                if found := self._video(folder, name):
                    by_real_path[found[0]].append(found[1])
        videos = sorted(map(_best_alias, by_real_path.values()), key=lambda video: str(video.path))
        return Scan(videos, sorted(self.ignored.items(), key=lambda item: str(item[0])))

    def _walk(
        self, roots: list[Path], exclude: Callable[[Path], bool]
    ) -> Iterator[tuple[Path, list[str]]]:
        seen = set(roots)
        pending = list(seen)
        while pending:
            folder = pending.pop()
            listing = self._listing(folder)
            self.ignored.update((folder / name, problem) for name, problem in listing.ignored)
            yield folder, listing.videos
            below = {(folder / name).resolve() for name in listing.folders} - seen
            seen |= below
            pending += (child for child in below if not exclude(child))

    def _listing(self, folder: Path) -> Listing:
        if folder not in self.listings:
            self.listings[folder] = Listing(folder, self.named.get(folder, ()))
        return self.listings[folder]

    def _video(self, folder: Path, name: str) -> tuple[str, FoundVideo] | None:
        """Return the video and the path of the real file behind it."""
        real = path = folder / name
        if not (status := self._status(path)):
            return None
        subtitles, info = self._sidecars(folder, name)
        if path.is_symlink():
            real = path.resolve()
            if not (subtitles and info):
                target_subtitles, target_info = self._sidecars(real.parent, real.name)
                subtitles, info = subtitles or target_subtitles, info or target_info
        return str(real), FoundVideo(path, status.st_size, status.st_mtime_ns, subtitles, info)

    def _sidecars(self, folder: Path, video: str) -> tuple[tuple[FileState, ...], FileState | None]:
        listing = self._listing(folder)
        full_name, stem = owner_names(video)
        names = sorted([*listing.subtitles.get(full_name, ()), *listing.subtitles.get(stem, ())])
        subtitles = tuple(filter(None, (self._sidecar(folder / name) for name in names)))
        info = listing.info.get(full_name) or listing.info.get(stem)
        return subtitles, self._sidecar(folder / info) if info else None

    def _sidecar(self, path: Path) -> FileState | None:
        status = self._status(path)
        return FileState(str(path), status.st_size, status.st_mtime_ns) if status else None

    def _status(self, path: Path) -> os.stat_result | None:
        """Return the status of a file that can be read and recorded, or note why it cannot."""
        try:
            str(path).encode()
            status = path.stat()
        except UnicodeEncodeError:
            self.ignored[path] = Problem(Cause.UNREADABLE, "the path is not UTF-8; rename it")
        except OSError as error:
            self.ignored[path] = unreadable(error)
        else:
            if stat.S_ISREG(status.st_mode):
                return status
            self.ignored[path] = Problem(Cause.NOT_MEDIA, "a pipe or a device, not a file")
        return None


def _best_alias(aliases: list[FoundVideo]) -> FoundVideo:
    """Of several paths to one file, prefer one with subtitles, then the file to its links."""
    if len(aliases) == 1:
        return aliases[0]
    return min(
        aliases, key=lambda alias: (not alias.subtitles, alias.path.is_symlink(), alias.path)
    )
