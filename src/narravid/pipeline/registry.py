"""Keeping the corpus's list of videos true to the files that were found."""

import logging
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import fields, replace
from functools import cache
from itertools import count
from pathlib import Path

from narravid.corpus import CorpusWriter
from narravid.errors import InputError, NarravidError
from narravid.formats.outputs import exported_files
from narravid.ledger import IMPORTED, MEDIA, SUBTITLES, Entry, features_of
from narravid.pipeline.identities import Identities, stamp
from narravid.records import FileState, Source
from narravid.sources import FoundVideo, Sidecar, VideoInfo, read_info

log = logging.getLogger(__name__)

_UNSAFE_IN_FILE_NAMES = re.compile(r'[\x00-\x1f\x7f/\\:*?"<>|]|^\.')
_MAX_ID_BYTES = 200


class Registry:
    """Gives each new video an id for life, and has the stages that read a changed file redone."""

    def __init__(self, corpus: CorpusWriter) -> None:
        self._corpus = corpus
        self._taken = {id.casefold() for id in corpus.sources}
        self._suffixes: dict[str, count[int]] = defaultdict(lambda: count(2))
        self._exported_files = cache(exported_files)

    def register(self, videos: Sequence[FoundVideo]) -> None:
        before = dict(self._corpus.sources)
        awaiting_files = {id: source for id, source in before.items() if not source.file}
        owners = {}
        for video, id in Identities(self._corpus).match(videos).items():
            old = before[id] if id else awaiting_files.pop(video.path.stem, None)
            owners[str(video.path)] = self._update(old, video)
        for id in before:
            source = self._corpus.sources[id]
            if source.file and owners.get(source.file.path, id) != id:
                log.warning("%s is now another video; %s keeps its records", source.file.path, id)
                self._corpus.put_source(
                    replace(source, file=None, subtitle_files=(), info_file=None)
                )

    def _update(self, old: Source | None, video: FoundVideo) -> str:
        new = self._described(old or Source(id=""), video)
        is_replaced = old and stamp(old.file) != stamp(new.file) and old.info_file and new.info_file
        if old is None or (is_replaced and old.site_id != new.site_id):
            new = self._described(Source(id=""), video) if old else new
            new = replace(new, id=self._new_id(new.site_id or video.path.stem))
            self._corpus.put_source(new)
        elif new != old:
            self._corpus.put_source(new)
            if stamp(new.file) != stamp(old.file):
                self._corpus.outdate(old.id, MEDIA)
            if old.file and old.file.size != video.size:
                self._drop_imported_features(new)
            if _subtitle_inputs(new) != _subtitle_inputs(old):
                self._corpus.outdate(old.id, SUBTITLES)
            if old.subtitle_files and not new.subtitle_files:
                log.warning("%s no longer has its subtitle file", video.path)
        return new.id

    def _drop_imported_features(self, source: Source) -> None:
        for stage in map(features_of, self._corpus.manifest.streams):
            entry = self._corpus.ledger[source.id].get(stage)
            if entry and entry.recipe == IMPORTED:
                log.warning("%s has changed, so its imported features are dropped", source.id)
                self._corpus.store(source.id, Entry(stage, recipe="", result=""), [])

    def _described(self, source: Source, video: FoundVideo) -> Source:
        """The source with a video's files, and with what its info file says if that has changed."""
        subtitles = tuple(
            _state(file)
            for file in video.subtitles
            if file.path.name not in self._exported_files(file.path.parent)
        )
        info_file = _state(video.info) if video.info else None
        if info_file != source.info_file:
            info = _read_info(video.info.path) if video.info else VideoInfo()
            source = replace(
                source,
                site_id=info.id or source.site_id,
                title=info.title,
                views=info.views,
                stated_language=info.language,
            )
        return replace(source, file=_state(video), subtitle_files=subtitles, info_file=info_file)

    def _new_id(self, name: str) -> str:
        """Ids name exported files, so they differ by more than case."""
        id = safe = _safe_id(name)
        while id.casefold() in self._taken:
            id = f"{safe}-{next(self._suffixes[safe.casefold()])}"
        self._taken.add(id.casefold())
        return id


def state_facts(corpus: CorpusWriter, stated: Source) -> None:
    """Add a video, or take over what an import states about one that the corpus holds."""
    if not stated.id or _safe_id(stated.id) != stated.id:
        raise NarravidError(f"{stated.id!r} cannot be a video's id: it is no safe file name")
    old = corpus.sources.get(stated.id)
    facts = {
        f.name: value for f in fields(Source) if (value := getattr(stated, f.name)) != f.default
    }
    if (new := replace(old or stated, **facts)) != old:
        corpus.put_source(new)
        if new.file is None:
            corpus.outdate(new.id, MEDIA)


def _safe_id(name: str) -> str:
    """A name that any file system takes."""
    safe = _UNSAFE_IN_FILE_NAMES.sub("_", name).encode(errors="replace")
    return safe[:_MAX_ID_BYTES].decode(errors="ignore")


def _state(file: FoundVideo | Sidecar) -> FileState:
    return FileState(str(file.path), file.size, file.modified_ns)


def _subtitle_inputs(source: Source) -> object:
    files = [(Path(file.path).name, stamp(file)) for file in source.subtitle_files]
    return files, source.site_id, source.stated_language


def _read_info(path: Path) -> VideoInfo:
    try:
        return read_info(path)
    except InputError as error:
        log.warning("Ignored %s (%s)", path, error)
        return VideoInfo()
