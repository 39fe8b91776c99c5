"""One folder's files, sorted into videos, their sidecars and the rest."""

import os
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from narravid.errors import Cause, Problem
from narravid.sources import names

Entry = os.DirEntry[str]


class Listing:
    """What a folder holds. `named` are files that count as videos whatever their extension."""

    def __init__(self, folder: Path, named: Iterable[str]) -> None:
        self.folders: list[str] = []
        self.videos: list[str] = []
        self.ignored: list[tuple[str, Problem]] = []
        self.subtitles: dict[str, list[str]] = defaultdict(list)  # by owner name
        self.info: dict[str, str] = {}  # by owner name
        self._sidecars: list[str] = []
        try:
            with os.scandir(folder) as entries:
                for entry in entries:
                    if not names.is_system_name(entry.name):
                        self._add(entry)
        except OSError as error:
            self.ignored.append(("", unreadable(error)))
        self._set_aside_leftovers()
        self._match_sidecars([*self.videos, *named])

    def _add(self, entry: Entry) -> None:
        try:
            if entry.is_symlink():
                entry.stat()
            is_folder = entry.is_dir()
        except OSError as error:
            self.ignored.append((entry.name, unreadable(error)))
            return
        _, extension = names.split_name(entry.name)
        if is_folder:
            self.folders.append(entry.name)
        elif extension in names.VIDEO_EXTENSIONS or extension in names.AUDIO_EXTENSIONS:
            if not (extension in ("ts", "mts") and _is_typescript(entry)):
                self.videos.append(entry.name)
        elif extension in names.SUBTITLE_EXTENSIONS:
            self._sidecars.append(entry.name)
        elif names.is_unfinished(extension):
            self._ignore(entry.name, Cause.UNFINISHED_DOWNLOAD, "the download has not finished")

    def _set_aside_leftovers(self) -> None:
        parts = {name: names.split_name(name) for name in self.videos}
        finished = {stem for stem, kind in parts.values() if kind in names.VIDEO_EXTENSIONS}
        self.videos = []
        for name, (stem, _) in parts.items():
            if names.merged_stem(stem) in finished:
                self._ignore(name, Cause.UNFINISHED_DOWNLOAD, "left over from a finished download")
            else:
                self.videos.append(name)

    def _match_sidecars(self, videos: list[str]) -> None:
        owners = {owner for video in videos for owner in names.owner_names(video)}
        for name in self._sidecars:
            stem, extension = names.split_name(name)
            if extension == "json" and stem.lower().endswith(".info") and stem not in owners:
                self.info[stem[: -len(".info")]] = name
            elif found := names.find_owner(stem, owners):
                self.subtitles[found[0]].append(name)
            elif extension != "json":  # most JSON files are not transcripts
                self._ignore(name, Cause.NO_VIDEO, "no video beside it has a matching name")

    def _ignore(self, name: str, cause: Cause, message: str) -> None:
        self.ignored.append((name, Problem(cause, message)))


def unreadable(error: OSError) -> Problem:
    is_missing = isinstance(error, FileNotFoundError)
    return Problem(Cause.UNREADABLE, "a broken link" if is_missing else str(error.strerror))


def _is_typescript(entry: Entry) -> bool:
    """Source code has no zero bytes; a transport stream has them in its first packet's header."""
    try:
        if not entry.is_file():
            return False
        with Path(entry).open("rb") as file:
            return b"\0" not in file.read(4096)
    except OSError:
        return False  # reading it as a video will name the cause
