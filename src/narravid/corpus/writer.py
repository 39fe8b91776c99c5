"""Changing a corpus. Changes gather in memory, and a commit shows them to readers all at once."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, Self, TypeVar

import lance

from narravid.batching import batched
from narravid.corpus import locks, upkeep
from narravid.corpus.columns import to_batches
from narravid.corpus.entries import ledger_of
from narravid.corpus.labels import LABELS
from narravid.corpus.manifest import Manifest, is_corpus, read_manifest, write_manifest
from narravid.corpus.tables import LEDGER, SOURCES, Tables, corpus_folder, is_among, store_errors
from narravid.corpus.text_index import TextIndexer, index_text
from narravid.corpus.totals import clip_totals
from narravid.errors import CorpusError, NarravidError
from narravid.files import DRAFT, LITTER
from narravid.ledger import CLIPS, IMPORTED, Entry
from narravid.records import Source, Stream

R = TypeVar("R")

_COMMITS_BETWEEN_TIDYING = 100
_WRITE_BUFFER_BYTES = 2 * 2**20
# A changed setting can outdate a million videos in one commit, and their ids make one filter.
_VIDEOS_DELETED_AT_ONCE = 20_000


class CorpusWriter:
    """The one writer of a corpus. What is not committed when it closes is lost."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest = read_manifest(folder)
        self._saved_manifest = deepcopy(self.manifest)
        self.tables = Tables(folder, self.manifest.versions)
        with store_errors("write", folder):
            upkeep.roll_back(self.tables)
        self.sources: dict[str, Source] = dict(self.tables.records(SOURCES, Source))
        entries = ledger_of(self.tables)
        self.ledger = {video_id: entries[video_id] for video_id in self.sources}
        # By table: the videos whose rows go, and the rows that come.
        self._dropped: dict[str, set[str]] = defaultdict(set)
        self._changes: dict[str, dict[str, Iterable[Any]]] = defaultdict(dict)
        # Of each video whose entries have changed, how many of the stored ones stay.
        self._entries_kept: dict[str, int] = {}
        self._indexer = TextIndexer()
        self._commits = 0
        self._numbers = count(1 + max((s.number for s in self.sources.values()), default=0))

    @classmethod
    @contextmanager
    def open(cls, corpus: str | os.PathLike[str], *, create: bool = False) -> Iterator[Self]:
        folder = corpus_folder(corpus)
        with ExitStack() as stack:
            with store_errors("write", folder):
                if create and not is_corpus(folder):
                    _claim(folder)
                else:
                    read_manifest(folder)  # what is no corpus, or a newer one, is left untouched
                stack.enter_context(locks.as_only_writer(folder))
                if not is_corpus(folder):
                    write_manifest(folder, Manifest())
            writer = cls(folder)
            stack.callback(writer._indexer.close)
            yield writer

    @contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        """A refusal takes back the commits made within, and ends this writer's use."""
        before = deepcopy(self.manifest)
        with upkeep.pinned(self.tables):
            try:
                yield
            except NarravidError:
                # The next writer rolls the tables back to these versions, as after a kill.
                with store_errors("write", self.folder):
                    write_manifest(self.folder, before)
                raise

    def put_source(self, source: Source) -> None:
        if source.id in self.sources:
            self._dropped[SOURCES].add(source.id)
        else:
            source = replace(source, number=next(self._numbers))
        self._changes[SOURCES][source.id] = [source]
        self.sources[source.id] = source
        self.ledger.setdefault(source.id, {})

    def use_stream(self, stream: Stream) -> None:
        """Make a stream the one that readers see. The others stay."""
        others = [other for other in self.manifest.streams if other.key != stream.key]
        self.manifest.streams = [*others, stream]

    def remove(self, video_id: str) -> None:
        self._drop(video_id, list(self.ledger[video_id]))
        self._drop_rows(SOURCES, video_id)
        del self.sources[video_id], self.ledger[video_id]

    def outdate(self, video_id: str, stage: str) -> None:
        """Have a stage redone. Its records stay until it is."""
        if (entry := self.ledger[video_id].get(stage)) and entry.recipe != IMPORTED:
            self.note(video_id, replace(entry, recipe=""))

    def note(self, video_id: str, entry: Entry) -> None:
        """Change a ledger entry and no records."""
        entries = self.ledger[video_id]
        if entry.stage in entries:
            self._drop_entries(video_id)
        self._entries_kept.setdefault(video_id, len(entries))
        entries[entry.stage] = entry

    def store(self, video_id: str, entry: Entry, records: Iterable[Any]) -> None:
        """Keep a stage's outcome. If its records changed, all that was made from them goes."""
        before = self.ledger[video_id].get(entry.stage)
        if entry.result != (before.result if before else ""):
            imported = {s for s, e in self.ledger[video_id].items() if e.recipe == IMPORTED}
            self._drop(video_id, [entry.stage, *self._made_from(entry.stage, imported)])
            self._changes[entry.stage][video_id] = records
        self.note(video_id, entry)

    def records(self, name: str, kind: type[R], video_ids: Iterable[str]) -> dict[str, list[R]]:
        """Each video's records of a stage, whether or not they are committed yet."""
        changes = self._changes.get(name, {})
        found = {id: list(changes.get(id, ())) for id in video_ids}
        entries = ((id, self.ledger[id].get(name)) for id in found if id not in changes)
        if committed := [id for id, entry in entries if entry and entry.result]:
            for id, record in self.tables.records(name, kind, committed):
                found[id].append(record)
        return found

    def commit(self) -> None:
        for id, kept in self._entries_kept.items():
            self._changes[LEDGER][id] = list(self.ledger.get(id, {}).values())[kept:]
        with store_errors("write", self.folder):
            for name, changes in self._changes.items():
                self._write(name, changes)
            self._save_manifest()
        self._dropped.clear()
        self._changes.clear()
        self._entries_kept.clear()
        self._commits += 1
        if self._commits % _COMMITS_BETWEEN_TIDYING == 0:
            self.tidy()

    def tidy(self) -> None:
        """Index and compact what is committed, and delete old versions unless somebody reads."""
        with store_errors("write", self.folder):
            if (clips := self.tables.get(CLIPS)) is not None:
                self._indexer.finish(clips)
            upkeep.optimise(self.tables)
            self.manifest.clip_totals = clip_totals(self.tables, self.manifest)
            self._save_manifest()
            with locks.if_nobody_reads(self.folder) as nobody_reads:
                if nobody_reads:
                    upkeep.delete_old_versions(self.tables)

    def _made_from(self, stage: str, imported: set[str]) -> set[str]:
        readers = {name for name, needs in self.manifest.needs.items() if stage in needs} - imported
        return readers.union(*(self._made_from(reader, imported) for reader in readers))

    def _drop(self, video_id: str, stages: Iterable[str]) -> None:
        entries = self.ledger[video_id]
        for stage in filter(entries.__contains__, stages):
            self._drop_entries(video_id)
            if entries.pop(stage).result:
                self._drop_rows(stage, video_id)

    def _drop_rows(self, name: str, video_id: str) -> None:
        self._dropped[name].add(video_id)
        self._changes[name][video_id] = []

    def _drop_entries(self, video_id: str) -> None:
        """Have a video's entries written anew. One for a further stage is simply appended."""
        if self._entries_kept.get(video_id, len(self.ledger[video_id])):
            self._dropped[LEDGER].add(video_id)
        self._entries_kept[video_id] = 0

    def _write(self, name: str, changes: dict[str, Iterable[Any]]) -> None:
        table = self.tables.get(name)
        if table is not None:
            for dropped in batched(sorted(self._dropped[name]), _VIDEOS_DELETED_AT_ONCE):
                table.delete(is_among(dropped))
        if (rows := to_batches(changes, self._entries_kept if name == LEDGER else {})) is not None:
            write = partial(lance.write_dataset, rows, data_cache_bytes=_WRITE_BUFFER_BYTES)
            if table is not None:
                if gained := [
                    field for field in rows.schema if field.name not in table.schema.names
                ]:
                    table.add_columns(gained)
                table = write(table, mode="append")
            else:
                table = write(self.tables.path(name), data_storage_version="2.1")
                if name == CLIPS:
                    index_text(table, as_empty=True)
        if table is not None:
            if name == CLIPS:
                self._indexer.follow(table)
            self.tables[name] = table

    def _save_manifest(self) -> None:
        if self.manifest != self._saved_manifest:
            write_manifest(self.folder, self.manifest)
            self._saved_manifest = deepcopy(self.manifest)


def _claim(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    ours = {locks.WRITER_LOCK, locks.READERS_LOCK, LABELS, DRAFT, *LITTER}
    if any(path.name not in ours for path in folder.iterdir()) and not is_corpus(folder):
        raise CorpusError(f"{folder} holds other files and is not a corpus: name a new folder")
