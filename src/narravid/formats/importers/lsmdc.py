"""LSMDC's lists of clips, and their pooled features."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel

from narravid.formats.importers.feature_files import read_tensors
from narravid.formats.importers.folders import choose, files_in, kind_of, split_named
from narravid.formats.importers.imported import ImportedVideo, captions
from narravid.formats.importers.values import Filled, Text, parse_cells
from narravid.records import Source

_CLOCK = re.compile(r"(\d\d)\.(\d\d)\.(\d\d\.\d+)")


def _clip_id(cell: str) -> str:
    if " " in cell:
        raise ValueError(f"{cell!r} has spaces, which no clip's id has")
    return cell


def _time(cell: str) -> str:
    if cell and not re.match(r"\d+[.:]\d", cell):
        raise ValueError(f"{cell!r} is not like 00.01.02.500")
    return cell


_Time = Annotated[Text, AfterValidator(_time)]


class _Row(BaseModel):
    clip: Annotated[Filled, AfterValidator(_clip_id)]
    aligned_start: _Time
    aligned_end: _Time
    start: _Time
    end: _Time
    sentence: Filled


def read_lsmdc(path: Path) -> Iterator[ImportedVideo]:
    # The papers test on the 1,000 public clips, and not on the full test list.
    tests = "*public*.csv" if files_in(path, "*public*.csv") else "*test*.csv"
    for file in choose(path, f"*train*.csv *val*.csv {tests} *.pth"):
        yield from read_tensors(file) if kind_of(file) == "pth" else _read_list(file)


def _read_list(path: Path) -> Iterator[ImportedVideo]:
    split = split_named(path)
    clips = defaultdict(list)
    for row in parse_cells(_Row, path):
        clips[row.clip].append(row)
    for id, rows in clips.items():
        source = Source(id, stated_duration=_duration(rows[0]), split=split)
        yield ImportedVideo(source, captions(row.sentence for row in rows))


def _duration(row: _Row) -> float | None:
    start, end = (
        3600 * int(clock[1]) + 60 * int(clock[2]) + float(clock[3]) if clock else None
        for clock in map(_CLOCK.fullmatch, (row.start, row.end))
    )
    return round(end - start, 3) if start is not None and end and end > start else None
