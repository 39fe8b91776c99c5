"""A corpus's Lance tables, at the versions that a manifest names."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from operator import itemgetter
from pathlib import Path
from typing import Any, TypeVar

import lance
import pyarrow as pa

from narravid.corpus.columns import from_table
from narravid.errors import CorpusError

R = TypeVar("R")

SOURCES = "sources"
LEDGER = "ledger"

_BATCH_BYTES = 4 * 2**20


class Tables:
    def __init__(self, corpus: Path, versions: dict[str, int]) -> None:
        self.corpus = corpus
        self.folder = corpus / "tables"
        self.versions = versions
        self._open: dict[str, lance.LanceDataset] = {}

    def path(self, name: str) -> Path:
        return self.folder / f"{name}.lance"

    def __contains__(self, name: str) -> bool:
        return name in self.versions

    def __getitem__(self, name: str) -> lance.LanceDataset:
        if name not in self._open:
            self._open[name] = lance.dataset(self.path(name), version=self.versions[name])
        return self._open[name]

    def get(self, name: str) -> lance.LanceDataset | None:
        return self[name] if name in self.versions else None

    def __setitem__(self, name: str, dataset: lance.LanceDataset) -> None:
        self._open[name] = dataset
        self.versions[name] = dataset.version

    def batches(
        self, name: str, video_ids: Collection[str] | None = None, columns: list[str] | None = None
    ) -> Iterator[pa.RecordBatch]:
        if name not in self:
            return
        with store_errors("read", self.corpus):
            scanner = self[name].scanner(
                columns,
                is_among(video_ids),
                batch_size_bytes=_BATCH_BYTES,
                batch_readahead=2,
                fragment_readahead=2,
                io_buffer_size=8 * _BATCH_BYTES,
            )
            yield from scanner.to_batches()

    def records(
        self, name: str, kind: type[R], video_ids: Collection[str] | None = None
    ) -> Iterator[tuple[str, R]]:
        """(video id, record) pairs: the whole table's in any order, or some videos' in order."""
        batches = self.batches(name, video_ids)
        if video_ids is None:
            for batch in batches:
                yield from from_table(batch, kind)
            return
        numbered = [
            (video_id, ordinal, record)
            for batch in batches
            for ordinal, (video_id, record) in zip(
                batch["ordinal"].to_pylist(), from_table(batch, kind), strict=True
            )
        ]
        numbered.sort(key=itemgetter(0, 1))
        yield from ((video_id, record) for video_id, _, record in numbered)

    def count(self, name: str, video_ids: Collection[str] | None = None) -> int:
        with store_errors("read", self.corpus):
            return self[name].count_rows(is_among(video_ids)) if name in self else 0

    def value_counts(self, name: str, column: str) -> Counter[Any]:
        counts: Counter[Any] = Counter()
        for batch in self.batches(name, columns=[column]):
            counts.update({c["values"]: c["counts"] for c in batch[0].value_counts().to_pylist()})
        return counts


def corpus_folder(path: str | os.PathLike[str]) -> Path:
    """The real path, since Lance and the system read ".." after a link differently."""
    folder = Path(path).resolve()
    if re.search("[\ud800-\udfff]", str(folder)):
        raise CorpusError(f"a corpus's path must be UTF-8, which {folder} is not")
    return folder


def is_among(video_ids: Collection[str] | None) -> str:
    """A filter for these videos' rows, or for all rows."""
    if video_ids is None:
        return "true"
    quoted = ", ".join("'" + id.replace("'", "''") + "'" for id in video_ids)
    return f"video_id IN ({quoted})" if video_ids else "false"


@contextmanager
def store_errors(verb: str, corpus: Path) -> Iterator[None]:
    """Lance reports a full disk or a lost file as any of three types, with Rust's source lines."""
    try:
        yield
    except (OSError, ValueError, RuntimeError) as error:
        reason = re.sub(r", (location: )?\S+\.rs:\d+:\d+", "", str(error))
        raise CorpusError(f"cannot {verb} the corpus {corpus}: {reason}") from error
