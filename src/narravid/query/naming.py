"""The ways in which a user may name a video."""

import os
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path

from narravid.corpus import Corpus
from narravid.corpus.tables import SOURCES
from narravid.errors import UsageError
from narravid.files import PathLike
from narravid.records import Source, Video


def find_video(corpus: Corpus, name: PathLike) -> Video:
    if not (found := corpus.videos([os.fspath(name).encode(errors="replace").decode()])):
        names = VideoNames(source for _, source in corpus.tables.records(SOURCES, Source))
        found = corpus.videos([names.id_of(os.fspath(name))])
    return found[0]


class VideoNames:
    def __init__(self, sources: Iterable[Source]) -> None:
        self._ids: set[str] = set()
        self._by_path: dict[str, str] = {}
        self._by_file_name: dict[str, list[str]] = defaultdict(list)
        for source in sources:
            self._ids.add(source.id)
            if source.file:
                self._by_path[source.file.path] = source.id
                self._by_file_name[Path(source.file.path).name].append(source.id)

    def id_of(self, name: str) -> str:
        """The video that an id, a path, or a file name that is unique in the corpus stands for."""
        if name in self._ids:
            return name
        path = Path(name)
        for spelling in (path.parent.resolve() / path.name, path.resolve()):
            if id := self._by_path.get(str(spelling)):
                return id
        match self._by_file_name.get(name, []):
            case [only]:
                return only
            case []:
                raise UsageError(f"the corpus has no video {name!r}")
            case several:
                raise UsageError(f"{name!r} could be any of {', '.join(several)}: give its id")
