"""Matching the files that were found with the videos that the corpus knows."""

import logging
import os
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from itertools import count, takewhile
from operator import eq
from pathlib import Path

from narravid.corpus import CorpusWriter
from narravid.digests import file_digest
from narravid.errors import InputError
from narravid.ledger import MEDIA, SUBTITLES
from narravid.records import FileState, Media, Source
from narravid.sources import FoundVideo, Sidecar, VideoInfo, read_info

log = logging.getLogger(__name__)

_UNSAFE_IN_FILE_NAMES = re.compile(r'[\x00-\x1f\x7f/\\:*?"<>|]|^\.')
_MAX_ID_BYTES = 200


class Registry:
    """Gives each new video an id for life, and has the stages that read a changed file redone."""

    def __init__(self, corpus: CorpusWriter) -> None:
        self._corpus = corpus
        self._by_path = {s.file.path: s.id for s in corpus.sources.values() if s.file}
        self._taken = {id.casefold() for id in corpus.sources}
        self._last_suffix: dict[str, count[int]] = defaultdict(lambda: count(2))

    def register(self, videos: Iterable[FoundVideo]) -> None:
        videos = list(videos)
        strangers = [video for video in videos if str(video.path) not in self._by_path]
        recognised = self._recognise(strangers) if strangers and self._by_path else {}
        for video in videos:
            known = self._by_path.get(str(video.path)) or recognised.get(video.path)
            self._update(self._corpus.sources[known] if known else None, video)

    def _update(self, old: Source | None, video: FoundVideo) -> None:
        new = replace(
            old or Source(id=""),
            file=_state(video),
            subtitle_files=tuple(map(_state, video.subtitles)),
            info_file=_state(video.info) if video.info else None,
        )
        if video.info and (old is None or new.info_file != old.info_file):
            info = _read_info(video.info.path)
            new = replace(
                new,
                site_id=info.id,
                title=info.title,
                views=info.views,
                stated_language=info.language,
            )
        if old is None:
            self._corpus.put_source(replace(new, id=self._new_id(new.site_id or video.path.stem)))
        elif new != old:
            self._corpus.put_source(new)
            if _stamp(new.file) != _stamp(old.file):
                self._corpus.outdate(old.id, MEDIA)
            if _subtitle_inputs(new) != _subtitle_inputs(old):
                self._corpus.outdate(old.id, SUBTITLES)

    def _new_id(self, name: str) -> str:
        """Ids name exported files, so they are safe as file names and differ by more than case."""
        safe = _UNSAFE_IN_FILE_NAMES.sub("_", name).encode()[:_MAX_ID_BYTES].decode(errors="ignore")
        id = safe
        while id.casefold() in self._taken:
            id = f"{safe}-{next(self._last_suffix[safe.casefold()])}"
        self._taken.add(id.casefold())
        return id

    def _recognise(self, strangers: list[FoundVideo]) -> dict[Path, str]:
        """Which unknown paths are known videos: moved there, or reached through a link."""
        sizes = {video.size for video in strangers}
        present: dict[str, str] = {}
        missing: dict[int, dict[str, Path]] = defaultdict(dict)
        for source in self._corpus.sources.values():
            if source.file and source.file.size in sizes:
                if os.path.exists(source.file.path):
                    present[os.path.realpath(source.file.path)] = source.id
                else:
                    missing[source.file.size][source.id] = Path(source.file.path)
        recognised = {}
        for video in strangers:
            id = present.get(os.path.realpath(video.path)) or self._moved(
                video, missing[video.size]
            )
            if id:
                recognised[video.path] = id
                missing[video.size].pop(id, None)
        return recognised

    def _moved(self, video: FoundVideo, missing: dict[str, Path]) -> str | None:
        if not missing:
            return None
        try:
            content = file_digest(video.path)
        except OSError:
            return None
        matches = [
            id
            for id, path in missing.items()
            if self._digests.get(id, content if path.name == video.path.name else None) == content
        ]
        # Of identical copies, each goes to the one whose path ends most like its own.
        return max(matches, key=lambda id: _shared_ending(missing[id], video.path), default=None)

    @cached_property
    def _digests(self) -> dict[str, str]:
        return {id: media.digest for id, media in self._corpus.tables.records(MEDIA, Media)}


def _state(file: FoundVideo | Sidecar) -> FileState:
    return FileState(str(file.path), file.size, file.modified_ns)


def _stamp(file: FileState | None) -> tuple[int, int] | None:
    return (file.size, file.modified_ns) if file else None


def _subtitle_inputs(source: Source) -> object:
    files = [(Path(file.path).name, _stamp(file)) for file in source.subtitle_files]
    return files, source.site_id, source.stated_language


def _read_info(path: Path) -> VideoInfo:
    try:
        return read_info(path)
    except InputError as error:
        log.warning("Ignored %s (%s)", path, error)
        return VideoInfo()


def _shared_ending(one: Path, other: Path) -> int:
    return sum(takewhile(bool, map(eq, reversed(one.parts), reversed(other.parts))))
