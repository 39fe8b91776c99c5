"""Keeping tables quick and small: recovery after a crash, indexes, compaction, old versions."""

import math
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import partial
from typing import Any

import lance

from narravid.corpus.tables import Tables, store_errors
from narravid.corpus.text_index import FULL_FILE_ROWS, MAX_SEGMENT_ROWS, index_text
from narravid.ledger import CLIPS

_ROWS_WORTH_AN_INDEX = 20_000
# An index is brought up to date once it lacks this many rows. Searches scan the rest.
_MAX_UNINDEXED_ROWS = 2_000
_MAX_SMALL_FILES = 8
# A picture search pays for each file that it reads from, and reads from most.
_MAX_FILE_BYTES = 512 * 2**20
_FULL_VECTOR_FILE_BYTES = _MAX_FILE_BYTES // 2
_FULL_FILE_BYTES = 8 * 2**20
# A file or an index segment is rewritten only together with at least this share of new rows. So
# what upkeep costs for each row hardly grows with the table.
_LEAST_GROWTH = 0.25
# Lance clusters half-precision vectors slowly, and by default does twenty times this much of it.
_PARTITIONING: dict[str, Any] = {"target_partition_size": 4096, "sample_rate": 64, "max_iters": 10}
_PIN = "pinned"


def roll_back(tables: Tables) -> None:
    """Undo whatever a killed writer did after its last commit."""
    for path in tables.folder.glob("*.lance"):
        if path.stem not in tables:
            shutil.rmtree(path)
            continue
        _unpin(table := tables[path.stem])
        if table.latest_version != table.version:
            table.restore()
            tables[path.stem] = lance.dataset(path)


@contextmanager
def pinned(tables: Tables) -> Iterator[None]:
    """Keep the tables' present versions from being deleted as old."""
    with store_errors("write", tables.corpus):
        for name, version in tables.versions.items():
            tables[name].tags.create(_PIN, version)
    try:
        yield
    finally:
        with store_errors("write", tables.corpus):
            for name in tables.versions:
                _unpin(tables[name])


def optimise(tables: Tables) -> None:
    for name in list(tables.versions):
        table = tables[name]
        _compact(table)
        _update_indexes(name, table)
        tables[name] = table


def delete_old_versions(tables: Tables) -> None:
    """Only the one writer may call this, just after a commit, while nobody reads."""
    for name in tables.versions:
        tables[name].cleanup_old_versions(
            older_than=timedelta(0), delete_unverified=True, error_if_tagged_old_versions=False
        )
        # Lance writes each file under a temporary name first, and does not clean those up.
        for pattern in ("**/.tmp*", "**/*#[0-9]*"):
            for leftover in tables.path(name).glob(pattern):
                leftover.unlink()


def _unpin(table: lance.LanceDataset) -> None:
    if _PIN in table.tags.list():
        table.tags.delete(_PIN)


def _compact(table: lance.LanceDataset) -> None:
    fragments = [fragment.metadata for fragment in table.get_fragments()]
    has_vectors = {"vector", "rows"}.intersection(table.schema.names)
    full = _FULL_VECTOR_FILE_BYTES if has_vectors else _FULL_FILE_BYTES
    chosen = [f for f in fragments if _size(f) < full and f.physical_rows < FULL_FILE_ROWS]
    chosen = sorted(chosen, key=_size) if len(chosen) > _MAX_SMALL_FILES else []
    while chosen and sum(map(_size, chosen[:-1])) < _LEAST_GROWTH * _size(chosen[-1]):
        chosen.pop()
    rows = sum(fragment.physical_rows for fragment in fragments)
    if table.count_rows() < 0.9 * rows:
        chosen += (fragment for fragment in fragments if fragment.num_deletions)
    if chosen:
        rows_per_file = max(1, rows * _MAX_FILE_BYTES // max(1, sum(map(_size, fragments))))
        table.optimize.compact_files(
            target_rows_per_fragment=min(rows_per_file, 2**20),
            excluded_fragment_ids=list(set(table.fragment_ids()) - {f.id for f in chosen}),
            batch_size=256 if has_vectors else 4096,
            num_threads=1,
        )


def _size(fragment: lance.FragmentMetadata) -> int:
    return sum(file.file_size_bytes or 0 for file in fragment.files)


def _update_indexes(name: str, table: lance.LanceDataset) -> None:
    rows = table.count_rows()
    indexes = {index.field_names[0]: index for index in table.describe_indices()}
    # Scores depend on which rows are indexed, so a small corpus's text is always indexed afresh.
    if name == CLIPS and rows < _ROWS_WORTH_AN_INDEX:
        if indexes["text"].num_rows_indexed != rows:
            index_text(table)
    else:
        for index in indexes.values():
            if (new_rows := rows - index.num_rows_indexed) > _MAX_UNINDEXED_ROWS:
                _extend(table, index, new_rows)
    if rows >= _ROWS_WORTH_AN_INDEX:
        if "video_id" not in indexes:
            table.create_scalar_index("video_id", "BTREE")
        if "vector" in table.schema.names and "vector" not in indexes:
            table.create_index("vector", "IVF_RQ", metric="cosine", **_PARTITIONING)


def _extend(table: lance.LanceDataset, index: Any, new_rows: int) -> None:
    """Index the new rows, together with the latest segments, since a search probes each."""
    rows = {fragment.fragment_id: fragment.physical_rows for fragment in table.get_fragments()}
    sizes = [sum(rows.get(id, 0) for id in segment.fragment_ids) for segment in index.segments]
    most = MAX_SEGMENT_ROWS if index.field_names == ["text"] else math.inf
    merged = 0
    for size in reversed(sizes):
        if not _LEAST_GROWTH * size <= new_rows <= most - size:
            break
        merged, new_rows = merged + 1, new_rows + size
    optimise = partial(table.optimize.optimize_indices, index_names=[index.name])
    if merged == len(sizes) and index.field_names == ["vector"]:
        # Only if it is left to choose does Lance split crowded partitions. It may add a segment.
        optimise()
        merged += 1
    optimise(num_indices_to_merge=merged)
