"""The tables that `jsonl` and `parquet` hold."""

import json
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from narravid.formats.exporters.job import Export

_TEXT, _REAL, _WHOLE = pa.string(), pa.float64(), pa.int64()
_SPAN = {"id": _TEXT, "video_id": _TEXT, "start": _REAL, "end": _REAL}
_SCORES = pa.struct(dict.fromkeys(["answer", "round_trip", "visibility"], _REAL))
_TRIPLET = _SPAN | {"question": _TEXT, "answer": _TEXT, "sentence": _TEXT, "scores": _SCORES}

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
        "split": _TEXT,
        "duplicate_of": _TEXT,
        "excluded": _TEXT,
    },
    "clips": _SPAN
    | {
        "text": _TEXT,
        "language": _TEXT,
        "visibility": _REAL,
        "visible": pa.bool_(),
        "shown_start": _REAL,
        "shown_end": _REAL,
    },
    "triplets": _TRIPLET,
    "rejected_triplets": _TRIPLET | {"rejection": _TEXT},
}

_ROWS_PER_GROUP = 50_000


def write_jsonl(job: Export) -> None:
    job.out.plan([f"{table}.jsonl" for table in _COLUMNS])
    for table in _COLUMNS:
        with job.out.write(f"{table}.jsonl") as file:
            for row in _rows(job, table):
                file.write(json.dumps(row, ensure_ascii=False).encode() + b"\n")


def write_parquet(job: Export) -> None:
    job.out.plan([f"{table}.parquet" for table in _COLUMNS])
    for table, columns in _COLUMNS.items():
        schema = pa.schema(columns)
        rows = _rows(job, table)
        with job.out.write(f"{table}.parquet") as file, pq.ParquetWriter(file, schema) as writer:
            while group := list(islice(rows, _ROWS_PER_GROUP)):
                writer.write_table(pa.Table.from_pylist(group, schema))


def _rows(job: Export, table: str) -> Iterator[dict[str, Any]]:
    corpus, ids = job.corpus, [video.id for video in job.videos]
    records: dict[str, Iterable[Any]] = {
        "videos": job.videos,
        "clips": job.clips(ids),
        "triplets": corpus.triplets(ids),
        "rejected_triplets": (t for t in corpus.triplets(ids, with_rejected=True) if t.rejection),
    }
    for record in records[table]:
        values = ((name, getattr(record, name)) for name in _COLUMNS[table])
        yield {name: str(value) if isinstance(value, Path) else value for name, value in values}
