"""Records to Arrow columns and back, derived from their type annotations."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import MISSING, Field, fields, is_dataclass
from enum import StrEnum
from functools import cache
from itertools import chain
from types import UnionType
from typing import Any, Literal, TypeVar, get_args, get_origin

import numpy as np
import pyarrow as pa

from narravid.records import FeatureBlock, Halves

R = TypeVar("R")

_PLAIN = {str: pa.string(), float: pa.float64(), int: pa.int64(), bool: pa.bool_()}
_BATCH_BYTES = 2 * 2**20
# About what any record takes, other than a block of features.
_RECORD_BYTES = 2**10


def to_batches(videos: Mapping[str, Iterable[Any]]) -> pa.RecordBatchReader | None:
    """Each video's records, which are of one type, a few at a time. None if there are none."""
    batches = map(_to_batch, _portions(videos))
    if (first := next(batches, None)) is None:
        return None
    return pa.RecordBatchReader.from_batches(first.schema, chain([first], batches))


def _portions(videos: Mapping[str, Iterable[Any]]) -> Iterator[list[tuple[str, int, Any]]]:
    rows, size = [], 0
    for video_id, records in videos.items():
        for ordinal, record in enumerate(records):
            rows.append((video_id, ordinal, record))
            size += record.rows.nbytes if isinstance(record, FeatureBlock) else _RECORD_BYTES
            if size > _BATCH_BYTES:
                yield rows
                rows, size = [], 0
    if rows:
        yield rows


def _to_batch(rows: list[tuple[str, int, Any]]) -> pa.RecordBatch:
    video_ids, ordinals, records = zip(*rows, strict=True)
    columns = {
        "video_id": pa.array(video_ids, pa.string()),
        # Compaction can part a video's rows and change their order.
        "ordinal": pa.array(ordinals, pa.int32()),
    }
    for name, annotation in _fields(type(records[0])).items():
        values = [getattr(record, name) for record in records]
        if annotation == Halves:
            columns[name] = _pack(values)
        else:
            columns[name] = pa.array(map(_plain, values), arrow_type(annotation))
    return pa.record_batch(columns)


def from_table(table: pa.Table | pa.RecordBatch, kind: type[R]) -> Iterator[tuple[str, R]]:
    """The inverse. A field without a column takes its default, so records can gain fields."""
    columns = {
        field.name: _values(table[field.name], field)
        for field in fields(kind)  # type: ignore[arg-type]
        if field.name in table.schema.names
    }
    for video_id, *values in zip(table["video_id"].to_pylist(), *columns.values(), strict=True):
        yield video_id, kind(**dict(zip(columns, values, strict=True)))


def arrow_type(annotation: Any) -> pa.DataType:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is UnionType:
        return arrow_type(arguments[0])
    if origin is tuple:
        return pa.list_(arrow_type(arguments[0]))
    if origin is dict:
        return pa.list_(pa.struct({"key": pa.string(), "value": arrow_type(arguments[1])}))
    if origin is Literal or issubclass(annotation, StrEnum):
        return pa.string()
    if is_dataclass(annotation):
        return pa.struct({name: arrow_type(kind) for name, kind in _fields(annotation).items()})
    return _PLAIN[annotation]


def _fields(kind: Any) -> dict[str, Any]:
    return {field.name: field.type for field in fields(kind)}


def _plain(value: Any) -> Any:
    if value is None or isinstance(value, str | float | int):
        return value
    if isinstance(value, tuple):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return list(value.items())
    return {name: _plain(getattr(value, name)) for name in value.__match_args__}


def _values(column: pa.Array, field: Field[Any]) -> list[Any]:
    if field.type == Halves:
        return unpack(column)
    values: list[Any] = column.to_pylist()
    annotation: Any = field.type
    restore = _restorer(annotation)
    # Rows from before the field existed.
    if column.null_count and field.default not in (None, MISSING):
        return [field.default if value is None else restore(value) for value in values]
    return values if restore is _same else [restore(value) for value in values]


def _same(value: Any) -> Any:
    return value


@cache
def _restorer(annotation: Any) -> Callable[[Any], Any]:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is UnionType:
        inner = _restorer(arguments[0])
        return inner if inner is _same else lambda value: None if value is None else inner(value)
    if origin is tuple:
        inner = _restorer(arguments[0])
        return lambda items: tuple(map(inner, items))
    if origin is dict:
        return lambda items: {item["key"]: item["value"] for item in items}
    if origin is Literal or annotation in _PLAIN:
        return _same
    if issubclass(annotation, StrEnum):
        return lambda value: annotation(value)
    parts = {name: _restorer(kind) for name, kind in _fields(annotation).items()}
    return lambda value: annotation(**{name: parts[name](item) for name, item in value.items()})


def _pack(arrays: list[Halves]) -> pa.Array:
    """Vectors become fixed-size lists, and matrices lists of those."""
    vectors = pa.FixedSizeListArray.from_arrays(
        np.concatenate(arrays, axis=None), arrays[0].shape[-1]
    )
    if arrays[0].ndim == 1:
        return vectors
    return pa.ListArray.from_arrays(np.cumsum([0, *map(len, arrays)], dtype=np.int32), vectors)


def unpack(column: pa.Array | pa.ChunkedArray) -> list[Halves]:
    if isinstance(column, pa.ChunkedArray):
        return [array for chunk in column.chunks for array in unpack(chunk)]
    if pa.types.is_fixed_size_list(column.type):
        return list(column.flatten().to_numpy().reshape(-1, column.type.list_size))
    return [_matrix(item.values) for item in column]


def _matrix(vectors: pa.FixedSizeListArray) -> Halves:
    matrix: Halves = vectors.flatten().to_numpy().reshape(-1, vectors.type.list_size)
    return matrix
