"""Records to Arrow columns and back, derived from their type annotations."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import MISSING, Field, fields, is_dataclass
from enum import StrEnum
from itertools import chain, groupby, pairwise
from types import UnionType
from typing import Any, Literal, NamedTuple, TypeVar, get_args, get_origin

import numpy as np
import pyarrow as pa

from narravid.batching import batched
from narravid.columnar import Columns
from narravid.records import FeatureBlock, Halves

R = TypeVar("R")

_PLAIN = {str: pa.string(), float: pa.float64(), int: pa.int64(), bool: pa.bool_()}
_BATCH_BYTES = 2 * 2**20
# About what any record takes, other than a block of features, and what it takes in columns.
_RECORD_BYTES = 2**10
_COLUMN_ROW_BYTES = 2**6
_RECORDS_AT_ONCE = 32


class _Run(NamedTuple):
    """Some of a video's records in a row."""

    video_id: str
    first_ordinal: int
    records: Sequence[Any]


def to_batches(
    videos: Mapping[str, Iterable[Any]], first_ordinals: Mapping[str, int]
) -> pa.RecordBatchReader | None:
    """Each video's records, which are of one type, a few at a time. None if there are none."""
    batches = map(_to_batch, _portions(videos, first_ordinals))
    if (first := next(batches, None)) is None:
        return None
    return pa.RecordBatchReader.from_batches(first.schema, chain([first], batches))


def _portions(
    videos: Mapping[str, Iterable[Any]], first_ordinals: Mapping[str, int]
) -> Iterator[list[_Run]]:
    runs, size = [], 0
    for video_id, records in videos.items():
        ordinal = first_ordinals.get(video_id, 0)
        for part in filter(None, _parts(records)):
            runs.append(_Run(video_id, ordinal, part))
            ordinal += len(part)
            size += _size(part)
            if size > _BATCH_BYTES:
                yield runs
                runs, size = [], 0
    if runs:
        yield runs


def _parts(records: Iterable[Any]) -> Iterable[Sequence[Any]]:
    return [records] if isinstance(records, Columns) else batched(records, _RECORDS_AT_ONCE)


def _size(records: Sequence[Any]) -> int:
    if isinstance(records, Columns):
        return len(records) * _COLUMN_ROW_BYTES
    first = records[0]
    return len(records) * (first.rows.nbytes if isinstance(first, FeatureBlock) else _RECORD_BYTES)


def _to_batch(runs: list[_Run]) -> pa.RecordBatch:
    video_ids, first_ordinals, parts = zip(*runs, strict=True)
    lengths = np.array(list(map(len, parts)))
    ordinals = np.arange(lengths.sum()) + (first_ordinals - lengths.cumsum() + lengths).repeat(
        lengths
    )
    keys = {
        "video_id": _repeated(pa.array(video_ids, pa.string()), lengths),
        # Compaction can part a video's rows and change their order.
        "ordinal": pa.array(ordinals, pa.int32()),
    }
    return pa.record_batch(keys | _arrays(parts, type(parts[0][0])))


def _arrays(parts: Iterable[Sequence[Any]], kind: Any) -> dict[str, pa.Array]:
    """An array for each field of all these records."""
    tables: list[Columns[Any]] = []
    for form, same in groupby(filter(None, parts), type):
        run: list[Any] = list(same)
        tables += run if form is Columns else [Columns.of(kind, list(chain(*run)))]
    lengths = list(map(len, tables))
    arrays = {}
    for field in fields(kind):
        if tables and all(field.name in table.shared for table in tables):
            shared = [table.shared[field.name] for table in tables]
            arrays[field.name] = _repeated(_array(shared, field.type), lengths)
        else:
            values = chain.from_iterable(table.column(field.name) for table in tables)
            arrays[field.name] = _array(list(values), field.type)
    return arrays


def _array(values: list[Any], annotation: Any) -> pa.Array:
    if annotation == Halves:
        return _pack(values)
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is dict:
        return pa.array([list(value.items()) for value in values], arrow_type(annotation))
    if origin in (tuple, Sequence) and is_dataclass(arguments[0]):
        return pa.ListArray.from_arrays(_offsets(values), _structs(values, arguments[0]))
    if is_dataclass(kind := arguments[0] if origin is UnionType else annotation):
        is_there = np.array([value is not None for value in values], bool)
        places = pa.array(is_there.cumsum() - 1, mask=~is_there)
        return _structs([list(filter(None, values))], kind).take(places)
    return pa.array(values, arrow_type(annotation))


def _structs(parts: Iterable[Sequence[Any]], kind: Any) -> pa.Array:
    arrays = _arrays(parts, kind)
    return pa.StructArray.from_arrays(list(arrays.values()), list(arrays))


def _offsets(lists: Iterable[Any]) -> Any:
    return np.cumsum([0, *map(len, lists)], dtype=np.int32)


def _repeated(array: pa.Array, counts: Any) -> pa.Array:
    return array.take(np.arange(len(array)).repeat(counts))


def _pack(arrays: list[Halves]) -> pa.Array:
    """Vectors become fixed-size lists, and matrices lists of those."""
    vectors = pa.FixedSizeListArray.from_arrays(
        np.concatenate(arrays, axis=None), arrays[0].shape[-1]
    )
    return vectors if arrays[0].ndim == 1 else pa.ListArray.from_arrays(_offsets(arrays), vectors)


def arrow_type(annotation: Any) -> pa.DataType:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is UnionType:
        return arrow_type(arguments[0])
    if origin in (tuple, Sequence):
        return pa.list_(arrow_type(arguments[0]))
    if origin is dict:
        return pa.list_(pa.struct({"key": pa.string(), "value": arrow_type(arguments[1])}))
    if origin is Literal or issubclass(annotation, StrEnum):
        return pa.string()
    if is_dataclass(annotation):
        return pa.struct({field.name: arrow_type(field.type) for field in fields(annotation)})
    return _PLAIN[annotation]


def from_table(table: pa.Table | pa.RecordBatch, kind: type[R]) -> Iterator[tuple[str, R]]:
    """(video id, record) pairs. A field without a column takes its default, so records can grow."""
    for batch in table.to_batches() if isinstance(table, pa.Table) else [table]:
        yield from zip(batch["video_id"].to_pylist(), as_columns(batch, kind), strict=True)


def as_columns(rows: pa.RecordBatch | pa.StructArray, kind: type[R]) -> Columns[R]:
    structs = rows.to_struct_array() if isinstance(rows, pa.RecordBatch) else rows
    own = fields(kind)  # type: ignore[arg-type]
    return Columns(kind, {field.name: _field_values(structs, field) for field in own})


def _field_values(structs: pa.StructArray, field: Field[Any]) -> list[Any]:
    if structs.type.get_field_index(field.name) < 0:
        column = pa.nulls(len(structs))
    else:
        column = structs.field(field.name)
    if not column.null_count:
        return _values(column, field.type)
    # Rows from before the field existed are null too.
    default = None if field.default is MISSING else field.default
    if column.null_count == len(column):
        return [default] * len(column)
    values = iter(_values(column.drop_null(), field.type))
    return [next(values) if is_there else default for is_there in column.is_valid().to_pylist()]


def _values(column: pa.Array, annotation: Any) -> list[Any]:
    """Of a column without nulls."""
    if annotation == Halves:
        return unpack(column)
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is UnionType:
        return _values(column, arguments[0])
    if origin in (tuple, Sequence):
        if not (items := _values(column.flatten(), arguments[0])):
            return [()] * len(column)
        return [tuple(items[first:stop]) for first, stop in _bounds(column)]
    if origin is dict:
        pairs = list(zip(*(part.to_pylist() for part in column.flatten().flatten()), strict=True))
        return [dict(pairs[first:stop]) for first, stop in _bounds(column)]
    if is_dataclass(annotation) and isinstance(annotation, type):
        return list(as_columns(column, annotation))
    values: list[Any] = column.to_pylist()
    is_enum = origin is None and issubclass(annotation, StrEnum)
    return list(map(annotation, values)) if is_enum else values


def _bounds(lists: pa.ListArray) -> Iterator[tuple[int, int]]:
    offsets = lists.offsets.to_numpy()
    return pairwise((offsets - offsets[0]).tolist())


def unpack(column: pa.Array | pa.ChunkedArray) -> list[Halves]:
    if isinstance(column, pa.ChunkedArray):
        return [array for chunk in column.chunks for array in unpack(chunk)]
    if pa.types.is_fixed_size_list(column.type):
        return list(_matrix(column))
    return [_matrix(item.values) for item in column]


def _matrix(vectors: pa.FixedSizeListArray) -> Halves:
    matrix: Halves = vectors.flatten().to_numpy().reshape(-1, vectors.type.list_size)
    return matrix
