"""HowTo100M: its list of videos, and its captions as JSON, a pickle, or a table for each video."""

import zipfile
import zlib
from collections.abc import Iterable, Iterator
from itertools import compress
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import BaseModel

from narravid.columnar import Columns
from narravid.delimited import has_column, read_rows, unescape_formula
from narravid.formats.importers.folders import choose, files_below, files_in, kind_of
from narravid.formats.importers.imported import ImportedVideo
from narravid.formats.importers.json_files import read_members
from narravid.formats.importers.pickles import read_entries
from narravid.formats.importers.values import (
    CellSeconds,
    Column,
    Seconds,
    Text,
    Texts,
    damaged,
    of_one_length,
    parse,
    reading,
    report_blanks,
    youtube_id,
)
from narravid.limits import MAX_SIDECAR_BYTES
from narravid.records import Cue, Source, Transcript
from narravid.sources.lists import read_video_list
from narravid.sources.names import is_system_name

_LISTS = "howto100m*.csv"
# Those that keep the stop words come first.
_CAPTION_FILES = (
    *("raw_caption_superclean.json", "raw_caption.json", "caption*_with_stopwords.pkl"),
    *("caption*_norepeat.pickle", "caption*_nointersec.pickle", "caption*_punctuated.pickle"),
    *("caption.json", "caption.pickle", "*caption*.json *caption*.pkl *caption*.pickle"),
    "*captions.zip",
)

_Lines = Iterator[tuple[str, Columns[Cue]]]


class _Captions(BaseModel):
    start: Column[Seconds]
    end: Column[Seconds]
    text: Texts


class _Line(BaseModel):
    start: CellSeconds
    end: CellSeconds
    text: Text


def read_howto100m(path: Path) -> Iterator[ImportedVideo]:
    if not path.is_dir():
        yield from _read_file(path)
        return
    for file in files_in(path, _LISTS):
        yield from _read_file(file)
    if files_in(path, " ".join(_CAPTION_FILES)):
        for file in choose(path, *_CAPTION_FILES):
            yield from _read_file(file)
    else:
        others = set(files_in(path, f"{_LISTS} *task_ids.csv s3d_features*.csv"))
        tables = (file for file in files_below(path, ".csv") if file not in others)
        yield from _videos(path, ((file.stem, _read_table(file, file)) for file in tables))


def _read_file(path: Path) -> Iterator[ImportedVideo]:
    with reading(path):
        match kind_of(path):
            case "json":
                yield from _videos(path, _parallel_lists(read_members(path)))
            case "pkl":
                yield from _videos(path, _parallel_lists(read_entries(path)))
            case "zip":
                yield from _videos(path, _read_archive(path))
            case _ if has_column(path, "text"):
                yield from _videos(path, iter([(path.stem, _read_table(path, path))]))
            case _:
                yield from map(ImportedVideo, _best_ranked(read_video_list(path)))


def _best_ranked(rows: Iterable[Source]) -> Iterator[Source]:
    """A video that several searches found keeps the task in which it ranks best."""
    best: dict[str, int] = {}
    for row in rows:
        if row.id not in best or (row.rank is not None and row.rank < best[row.id]):
            if row.rank is not None:
                best[row.id] = row.rank
            yield row


def _videos(path: Path, lines: _Lines) -> Iterator[ImportedVideo]:
    blanks = 0
    for id, cues in lines:
        spoken = _spoken(cues)
        blanks += len(cues) - len(spoken)
        transcript = Transcript("en", "file", spoken) if spoken else None
        yield ImportedVideo(Source(id, site_id=youtube_id(id)), transcript)
    report_blanks(blanks, "captions", path)


def _spoken(cues: Columns[Cue]) -> Columns[Cue]:
    """Those with a text, in order."""
    starts, texts = cues.column("start"), cues.column("text")
    if all(texts) and starts == sorted(starts):
        return cues
    return cues.take(sorted(compress(range(len(cues)), texts), key=starts.__getitem__))


def _parallel_lists(entries: Iterable[tuple[str, object]]) -> _Lines:
    for id, entry in entries:
        lists = parse(_Captions, entry, id)
        columns = of_one_length(id, start=lists.start, end=lists.end, text=lists.text)
        yield unescape_formula(id), Columns(Cue, columns)  # an export's keys match its lists


def _read_table(path: Path, name: Path | str) -> Columns[Cue]:
    lines = []
    with reading(name, may_be_empty=True):
        lines = [parse(_Line, row, f"line {line}") for line, row in read_rows(path, "text")]
    return Columns.of(Cue, [Cue(line.start, line.end, line.text) for line in lines])


def _read_archive(path: Path) -> _Lines:
    try:
        with zipfile.ZipFile(path) as archive, TemporaryDirectory() as folder:
            table = Path(folder) / "table.csv"
            for member in archive.infolist():
                name = Path(member.filename)
                if kind_of(name) != "csv" or any(map(is_system_name, name.parts)):
                    continue
                if member.file_size > MAX_SIDECAR_BYTES:
                    raise damaged(f"{name} is too large to be one video's captions")
                table.write_bytes(archive.read(member))
                yield name.stem, _read_table(table, f"{name} in {path}")
    except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error) as error:
        raise damaged(f"it cannot be unpacked ({error})") from error
