"""`remove` and `relocate`: changing which videos a corpus holds, and where it looks for them."""

import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from narravid.corpus import CorpusWriter
from narravid.errors import UsageError
from narravid.files import PathLike
from narravid.query.naming import VideoNames
from narravid.records import FileState


def remove(corpus: PathLike, videos: PathLike | Iterable[PathLike]) -> list[str]:
    """Forget videos, each named by id, path or file name, and return their ids."""
    names = [videos] if isinstance(videos, str | os.PathLike) else videos
    with CorpusWriter.open(corpus) as writer:
        known = VideoNames(writer.sources.values())
        ids = list(dict.fromkeys(known.id_of(os.fspath(name)) for name in names))
        for id in ids:
            writer.remove(id)
        writer.commit()
        writer.tidy()
    return ids


def relocate(corpus: PathLike, old: PathLike, new: PathLike) -> list[str]:
    """Look under the folder `new` for the videos that were under `old`, and return their ids."""
    old, new = Path(old).resolve(), Path(new).resolve()

    def moved(file: FileState) -> FileState:
        path = Path(file.path)
        return replace(file, path=str(new / path.relative_to(old))) if old in path.parents else file

    with CorpusWriter.open(corpus) as writer:
        ids = []
        taken = {source.file.path for source in writer.sources.values() if source.file}
        for source in list(writer.sources.values()):
            file = source.file and moved(source.file)
            if file and file.path not in taken and os.path.isfile(file.path):
                subtitles = tuple(map(moved, source.subtitle_files))
                info = source.info_file and moved(source.info_file)
                writer.put_source(
                    replace(source, file=file, subtitle_files=subtitles, info_file=info)
                )
                ids.append(source.id)
        if not ids:
            raise UsageError(f"none of the corpus's videos under {old} is found under {new}")
        writer.commit()
        writer.tidy()
    return ids
