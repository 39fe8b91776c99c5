"""Keeping tables quick and small: recovery after a crash, indexes, compaction, old versions."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

import lance

from narravid.corpus.tables import Tables, store_errors
from narravid.ledger import CLIPS

_ROWS_WORTH_AN_INDEX = 20_000
# An index is brought up to date once it lacks this many rows. Searches scan the rest.
_MAX_UNINDEXED_ROWS = 2_000
_MAX_INDEX_SEGMENTS = 2
_MAX_SMALL_FILES = 8
# A search pays for each file that it reads from, and reads from most.
_TARGET_FILE_BYTES = 512 * 2**20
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


def index_text(table: lance.LanceDataset) -> None:
    # ICU finds the words of Chinese, Japanese and Thai too.
    table.create_scalar_index("text", "INVERTED", base_tokenizer="icu/split")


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
    sizes = [sum(file.file_size_bytes or 0 for file in fragment.files) for fragment in fragments]
    rows = sum(fragment.physical_rows for fragment in fragments)
    small_files = sum(size < _TARGET_FILE_BYTES / 2 for size in sizes)
    if small_files > _MAX_SMALL_FILES or table.count_rows() < 0.9 * rows:
        rows_per_file = max(1, rows * _TARGET_FILE_BYTES // max(1, sum(sizes)))
        table.optimize.compact_files(
            target_rows_per_fragment=min(rows_per_file, 2**20), batch_size=256, num_threads=1
        )


def _update_indexes(name: str, table: lance.LanceDataset) -> None:
    rows = table.count_rows()
    indexes = {index.field_names[0]: index for index in table.describe_indices()}
    # Scores depend on which rows are indexed, so a small corpus's text is always indexed afresh.
    if name == CLIPS and rows < _ROWS_WORTH_AN_INDEX:
        if "text" not in indexes or indexes["text"].num_rows_indexed != rows:
            index_text(table)
    elif any(rows - index.num_rows_indexed > _MAX_UNINDEXED_ROWS for index in indexes.values()):
        table.optimize.optimize_indices()
        # That splits crowded partitions, but may add a segment, and a search probes each of them.
        for index in table.describe_indices():
            if (segments := len(index.segments)) > _MAX_INDEX_SEGMENTS:
                table.optimize.optimize_indices(
                    index_names=[index.name], num_indices_to_merge=segments
                )
    if rows >= _ROWS_WORTH_AN_INDEX:
        if "video_id" not in indexes:
            table.create_scalar_index("video_id", "BTREE")
        if "vector" in table.schema.names and "vector" not in indexes:
            table.create_index("vector", "IVF_RQ", metric="cosine", target_partition_size=4096)
