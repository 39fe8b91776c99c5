"""The three tables that `jsonl` and `parquet` hold."""

import json
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from narravid.corpus import Corpus
from narravid.formats.outputs import OutputFolder

_TEXT, _REAL, _WHOLE = pa.string(), pa.float64(), pa.int64()
_SPAN = {"id": _TEXT, "video_id": _TEXT, "start": _REAL, "end": _REAL}

_COLUMNS: dict[str, dict[str, pa.DataType]] = {
    "videos": {
        "id": _TEXT,
        "path": _TEXT,
        "status": _TEXT,
        "cause": _TEXT,
        "duration": _REAL,
        "width": _WHOLE,
        "height": _WHOLE,
        "language": _TEXT,
        "words_from": _TEXT,
        "title": _TEXT,
        "views": _WHOLE,
    },
    "clips": _SPAN | {"text": _TEXT, "language": _TEXT, "visibility": _REAL},
    "triplets": _SPAN | {"question": _TEXT, "answer": _TEXT, "sentence": _TEXT},
}

_VIDEOS_AT_ONCE = 500
_ROWS_PER_GROUP = 50_000


def write_jsonl(corpus: Corpus, out: OutputFolder) -> None:
    out.plan([f"{table}.jsonl" for table in _COLUMNS])
    for table in _COLUMNS:
        with out.write(f"{table}.jsonl") as file:
            for row in _rows(corpus, table):
                file.write(json.dumps(row, ensure_ascii=False).encode() + b"\n")


def write_parquet(corpus: Corpus, out: OutputFolder) -> None:
    out.plan([f"{table}.parquet" for table in _COLUMNS])
    for table, columns in _COLUMNS.items():
        schema = pa.schema(columns)
        rows = _rows(corpus, table)
        with out.write(f"{table}.parquet") as file, pq.ParquetWriter(file, schema) as writer:
            while group := list(islice(rows, _ROWS_PER_GROUP)):
                writer.write_table(pa.Table.from_pylist(group, schema))


def _rows(corpus: Corpus, table: str) -> Iterator[dict[str, Any]]:
    records: Iterable[Any]
    if table == "videos":
        records = corpus.videos()
    else:
        records = in_order(corpus, corpus.clips if table == "clips" else corpus.triplets)
    for record in records:
        values = ((name, getattr(record, name)) for name in _COLUMNS[table])
        yield {name: str(value) if isinstance(value, Path) else value for name, value in values}


def in_order(corpus: Corpus, read: Callable[[list[str]], Iterable[Any]]) -> Iterator[Any]:
    """Records by video id, so that an export does not depend on which worker finished first."""
    ids = iter(corpus.video_ids())
    while group := list(islice(ids, _VIDEOS_AT_ONCE)):
        yield from sorted(read(group), key=lambda record: record.video_id)
