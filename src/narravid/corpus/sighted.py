"""Clips and triplets beside their sightings, which another table holds, as columns."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from narravid.corpus.tables import Tables
from narravid.records import Sighting

_KEYS = ["video_id", "ordinal"]
_IN_ORDER = [(key, "ascending") for key in _KEYS]
# A sighting's columns, and what they are called beside a span's own.
_SEEN = {"visibility": "visibility", "start": "shown_start", "end": "shown_end"}


def with_sightings(
    tables: Tables,
    name: str,
    columns: Sequence[str] | None,
    sightings: str | None,
    video_ids: Collection[str],
) -> pa.Table | None:
    """Some videos' rows in order, or None if there are none.

    They have their `video_id`, `ordinal` and `columns` (by default all), and whether they were
    `looked_at`. Those that have a `visibility` have a `shown_start` and a `shown_end`.
    """
    wanted = None if columns is None else [*_KEYS, *columns]
    if not (batches := list(tables.batches(name, video_ids, wanted))):
        return None
    table = pa.Table.from_batches(batches).sort_by(_IN_ORDER)
    batches = list(tables.batches(sightings, video_ids, [*_KEYS, *_SEEN])) if sightings else []
    found: dict[str, pa.Array] = dict.fromkeys(_SEEN.values(), pa.nulls(len(table), pa.float64()))
    found["looked_at"] = pa.repeat(False, len(table))
    if batches:
        seen = pa.Table.from_batches(batches)
        numbered = seen.select(_KEYS).append_column("row", pa.array(np.arange(len(seen))))
        rows = table.select(_KEYS).join(numbered, _KEYS).sort_by(_IN_ORDER)["row"]
        scored = pc.if_else(seen["visibility"].take(rows).is_valid(), rows, None)
        found = {new: seen[old].take(scored) for old, new in _SEEN.items()}
        found["looked_at"] = rows.is_valid()
    return pa.table(dict(zip(table.column_names, table.columns, strict=True)) | found)


def sightings_in(table: pa.Table) -> Iterator[Sighting | None]:
    """That of each row of such a table."""
    columns = (table[name].to_pylist() for name in ("looked_at", *_SEEN.values()))
    return (Sighting(*seen) if looked else None for looked, *seen in zip(*columns, strict=True))
