"""The tables that `jsonl` and `parquet` hold."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic_core import to_json

from narravid.batching import batched, one_ahead
from narravid.digests import digest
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

_Row = dict[str, Any]


def write_jsonl(job: Export) -> None:
    job.out.plan([f"{table}.jsonl" for table in _COLUMNS])
    for table in _COLUMNS:
        with job.out.write(f"{table}.jsonl") as file:
            file.writelines(to_json(row) + b"\n" for row in _rows(job, table))


def write_parquet(job: Export) -> None:
    job.out.plan([f"{table}.parquet" for table in _COLUMNS])
    for table, columns in _COLUMNS.items():
        schema = pa.schema(columns)
        parts = _clips(job) if table == "clips" else _as_tables(_rows(job, table), schema)
        with job.out.write(f"{table}.parquet") as file, pq.ParquetWriter(file, schema) as writer:
            for part in parts:
                writer.write_table(part)


def _clips(job: Export) -> Iterator[pa.Table]:
    # Reading takes longer in a larger table, so it goes on while the ids are worked out.
    for clips in one_ahead(job.corpus.clip_tables([video.id for video in job.videos])):
        clips = clips.filter(job.keeps(clips["visibility"].fill_null(0).to_numpy()))
        content = (clips[name].to_pylist() for name in ("video_id", "start", "end", "text"))
        ids = pa.array(map(digest, *content), _TEXT)
        yield clips.append_column("id", ids).select(list(_COLUMNS["clips"]))


def _rows(job: Export, table: str) -> Iterator[_Row]:
    if table == "clips":
        for part in _clips(job):
            for batch in part.to_batches(_ROWS_PER_GROUP):
                yield from batch.to_pylist()
        return
    records: Iterable[Any] = job.videos
    if table != "videos":
        triplets = job.corpus.triplets([video.id for video in job.videos], with_rejected=True)
        records = (t for t in triplets if bool(t.rejection) == (table == "rejected_triplets"))
    for record in records:
        values = ((name, getattr(record, name)) for name in _COLUMNS[table])
        yield {name: str(value) if isinstance(value, Path) else value for name, value in values}


def _as_tables(rows: Iterator[_Row], schema: pa.Schema) -> Iterator[pa.Table]:
    return (pa.Table.from_pylist(group, schema) for group in batched(rows, _ROWS_PER_GROUP))
