"""A corpus's Lance tables, at the versions that a manifest names."""

import os
import re
import shutil
import tempfile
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
_TRICKLE_ROWS = 16
_BYTES_SORTED_AT_ONCE = 32 * 2**20
_MOST_VIDEOS_LOOKED_UP = 10_000


class Tables:
    def __init__(self, corpus: Path, versions: dict[str, int]) -> None:
        self.corpus = corpus
        self.folder = corpus / "tables"
        self.versions = versions
        self._scratch = self.folder / "scratch"
        # Holds the indexes that have been read.
        self.session = lance.Session()  # type: ignore[attr-defined]
        self._open: dict[str, lance.LanceDataset] = {}

    def limit_indexes(self, size: int) -> None:
        """Keep only so many bytes of them, for a reader that will come to every video."""
        self.session = lance.Session(index_cache_size_bytes=size)  # type: ignore[attr-defined]
        self._open.clear()

    def path(self, name: str) -> Path:
        return self.folder / f"{name}.lance"

    def __contains__(self, name: str) -> bool:
        return name in self.versions

    def __getitem__(self, name: str) -> lance.LanceDataset:
        if name not in self._open:
            self._open[name] = lance.dataset(
                self.path(name), version=self.versions[name], session=self.session
            )
        return self._open[name]

    def get(self, name: str) -> lance.LanceDataset | None:
        return self[name] if name in self.versions else None

    def __setitem__(self, name: str, dataset: lance.LanceDataset) -> None:
        self._open[name] = dataset
        self.versions[name] = dataset.version

    def batches(
        self,
        name: str,
        video_ids: Collection[str] | None = None,
        columns: list[str] | None = None,
        *,
        max_rows: int | None = None,
    ) -> Iterator[pa.RecordBatch]:
        if name not in self or (video_ids is not None and not video_ids):
            return
        with store_errors("read", self.corpus):
            scanner = self[name].scanner(
                columns,
                is_among(video_ids),
                batch_size=max_rows,
                batch_size_bytes=_BATCH_BYTES,
                batch_readahead=2,
                fragment_readahead=2,
                io_buffer_size=8 * _BATCH_BYTES,
            )
            yield from scanner.to_batches()

    def trickle(self, name: str, kind: type[R], video_id: str) -> Iterator[R]:
        """One video's large records, in any order and a few at a time."""
        # Given only a size in bytes, Lance fetches all the rows that match and then cuts them up.
        for batch in self.batches(name, [video_id], max_rows=_TRICKLE_ROWS):
            yield from (record for _, record in from_table(batch, kind))

    def records(
        self, name: str, kind: type[R], video_ids: Collection[str] | None = None
    ) -> Iterator[tuple[str, R]]:
        """(video id, record) pairs: the whole table's in any order, or some videos' in order."""
        if video_ids is None:
            for batch in self.batches(name):
                yield from from_table(batch, kind)
            return
        for batches in self._whole_videos(name, sorted(set(video_ids))):
            yield from _in_order(batches, kind)

    def count(self, name: str) -> int:
        with store_errors("read", self.corpus):
            return self[name].count_rows() if name in self else 0

    def value_counts(self, name: str, column: str) -> Counter[Any]:
        counts: Counter[Any] = Counter()
        for batch in self.batches(name, columns=[column]):
            counts.update({c["values"]: c["counts"] for c in batch[0].value_counts().to_pylist()})
        return counts

    @contextmanager
    def scratch_space(self) -> Iterator[Path]:
        """Let the one writer make scratch folders. They go, with any that a killed writer left."""
        shutil.rmtree(self._scratch, ignore_errors=True)
        try:
            yield self._scratch
        finally:
            shutil.rmtree(self._scratch, ignore_errors=True)

    def new_scratch_folder(self) -> Path:
        # The system's folder for temporary files is often in memory.
        with store_errors("write", self.corpus):
            self._scratch.mkdir(parents=True, exist_ok=True)
            return Path(tempfile.mkdtemp(dir=self._scratch))

    def _whole_videos(self, name: str, video_ids: list[str]) -> Iterator[list[pa.RecordBatch]]:
        """The rows of all these videos or, if they prove to be many, of each half in turn."""
        batches, size = [], 0
        for batch in self.batches(name, video_ids):
            batches.append(batch)
            size += batch.nbytes
            if size > _BYTES_SORTED_AT_ONCE and (middle := len(video_ids) // 2):
                break
        else:
            yield batches
            return
        batches.clear()
        yield from self._whole_videos(name, video_ids[:middle])
        yield from self._whole_videos(name, video_ids[middle:])


def _in_order(batches: list[pa.RecordBatch], kind: type[R]) -> Iterator[tuple[str, R]]:
    numbered = [
        (video_id, ordinal, record)
        for batch in batches
        for ordinal, (video_id, record) in zip(
            batch["ordinal"].to_pylist(), from_table(batch, kind), strict=True
        )
    ]
    numbered.sort(key=itemgetter(0, 1))
    return ((video_id, record) for video_id, _, record in numbered)


def corpus_folder(path: str | os.PathLike[str]) -> Path:
    """The real path, since Lance and the system read ".." after a link differently."""
    folder = Path(path).resolve()
    if re.search("[\ud800-\udfff]", str(folder)):
        raise CorpusError(f"a corpus's path must be UTF-8, which {folder} is not")
    return folder


def if_few(video_ids: Collection[str]) -> Collection[str] | None:
    """These ids, or None where reading every video's row is quicker than looking theirs up."""
    return video_ids if len(video_ids) <= _MOST_VIDEOS_LOOKED_UP else None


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
