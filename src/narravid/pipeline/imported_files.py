"""Telling which video a file of pictures or of features is named for."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from narravid.corpus import CorpusWriter
from narravid.formats.importers.imported import ImportedVideo
from narravid.pipeline.imported_clips import without_whole_videos
from narravid.pipeline.registry import Registry
from narravid.records import Source
from narravid.sources import FoundVideo
from narravid.sources.names import bracketed_id

# ActivityNet's `v_<id>`, and MSR-VTT's or MSVD's `video12` or `vid12`.
_DECORATED = re.compile(r"v_([\w-]{11})|vid(?:eo)?(\d+)")


class KnownNames:
    """Finds a corpus's videos under the other names that benchmarks give them."""

    def __init__(self, sources: Mapping[str, Source]) -> None:
        self._sources = sources
        # A name that two videos answer to stands for neither.
        self._aliases: dict[str, str | None] = {}
        for source in sources.values():
            self.learn(source)

    def learn(self, source: Source) -> None:
        for alias in _aliases(source):
            is_shared = self._aliases.get(alias, source.id) != source.id
            self._aliases[alias] = None if is_shared else source.id

    def id_of(self, name: str) -> str | None:
        if name in self._sources:
            return name
        return bare if (bare := _bare(name)) in self._sources else self._aliases.get(name)

    def find(self, video: ImportedVideo) -> str | None:
        """The id under which the corpus holds an imported video, if it does."""
        source = video.source
        if source.id.isdecimal() and not video.has_only_features:
            # WebVid's video 12 is not MSR-VTT's.
            return source.id if source.id in self._sources else None
        names = filter(None, [source.id, _clip_name(source)])
        return next(filter(None, map(self.id_of, names)), None)


def attach_files(writer: CorpusWriter, found: Sequence[FoundVideo]) -> None:
    """Give each video that lacks a file the one that is named for it."""
    names, registry = KnownNames(writer.sources), Registry(writer)
    taken = {source.file.path for source in writer.sources.values() if source.file}
    files = {
        id: video
        for video in found
        if str(video.path) not in taken
        if (id := names.id_of(video.path.stem)) and writer.sources[id].file is None
    }
    for id, video in without_whole_videos(writer, files).items():
        registry.attach(id, video)


def _aliases(source: Source) -> Iterator[str]:
    names = {_bare(source.id), _clip_name(source), source.file and Path(source.file.path).stem}
    return (name for name in names if name and name != source.id)


def _bare(name: str) -> str:
    match = _DECORATED.fullmatch(name)
    return match[match.lastindex or 0] if match else bracketed_id(name) or name


def _clip_name(source: Source) -> str | None:
    """MSVD's `<YouTube id>_<start>_<end>`, which its importer keeps as the title."""
    return source.title if source.title and source.title.startswith(f"{source.site_id}_") else None
