"""Reading a corpus as it was at one commit."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import fields
from functools import cached_property
from heapq import merge
from itertools import groupby
from operator import attrgetter, itemgetter
from pathlib import Path
from typing import Self, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from narravid import ledger
from narravid.batching import batched
from narravid.columnar import Columns
from narravid.corpus import locks
from narravid.corpus.annotations import Annotation, read_annotations
from narravid.corpus.columns import from_table
from narravid.corpus.labels import LabelStore
from narravid.corpus.manifest import MANIFEST, read_manifest
from narravid.corpus.sighted import sightings_in, with_sightings
from narravid.corpus.tables import SOURCES, Tables, corpus_folder, store_errors
from narravid.corpus.videos import describe_videos
from narravid.digests import digest
from narravid.errors import CorpusError, UsageError
from narravid.filtering import with_verdict
from narravid.records import (
    Clip,
    FeatureBlock,
    Halves,
    Media,
    Step,
    Stream,
    Transcript,
    Triplet,
    Video,
)
from narravid.settings import Filters

R = TypeVar("R")

_VIDEOS_AT_ONCE = 2_000
_FEATURES_AT_ONCE = 16
_SPOKEN = ("start", "end", "text", "language")


class Corpus:
    """A snapshot of a corpus, which a running build does not disturb.

    Methods that take `video_ids` give every video's records without them.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest = read_manifest(folder)
        self._manifest_time = (folder / MANIFEST).stat().st_mtime_ns
        self.tables = Tables(folder, self.manifest.versions)
        self.labels = LabelStore(folder)

    @classmethod
    @contextmanager
    def open(cls, folder: str | os.PathLike[str]) -> Iterator[Self]:
        folder = corpus_folder(folder)
        with locks.as_reader(folder):
            yield cls(folder)

    @cached_property
    def filters(self) -> Filters:
        remembered = self.manifest.settings
        return Filters(
            **{f.name: remembered[f.name] for f in fields(Filters) if f.name in remembered}
        )

    @cached_property
    def state(self) -> str:
        """Tells this commit from every other, also of an earlier corpus in the same folder."""
        return digest(self._manifest_time, repr(self.manifest))

    def videos(self, video_ids: Collection[str] | None = None) -> list[Video]:
        """In order of id."""
        return list(self.video_columns(video_ids))

    def video_columns(self, video_ids: Collection[str] | None = None) -> Columns[Video]:
        return describe_videos(self.tables, self.manifest, self.filters, video_ids)

    def video_ids(self) -> list[str]:
        return sorted(self.tables.value_counts(SOURCES, "video_id"))

    def groups(self, video_ids: Collection[str] | None, *, size: int) -> Iterator[list[str]]:
        return batched(self.video_ids() if video_ids is None else sorted(video_ids), size)

    def footage(self, video_ids: Collection[str]) -> dict[str, str]:
        """The digest of the file of each video that has been opened."""
        return {id: m.digest for id, m in self.tables.records(ledger.MEDIA, Media, video_ids)}

    def transcript(self, video_id: str) -> Transcript | None:
        for name in (ledger.SUBTITLES, ledger.SPEECH):
            for transcript in self._records(name, Transcript, [video_id]):
                return transcript
        return None

    def clips(self, video_ids: Collection[str] | None = None) -> Iterator[Clip]:
        """All clips, visible or not, in order of video id and time."""
        for table in self.clip_tables(video_ids):
            yield from (clip for _, clip in from_table(table, Clip))

    def clip_tables(
        self, video_ids: Collection[str] | None = None, columns: Sequence[str] = _SPOKEN
    ) -> Iterator[pa.Table]:
        """The same as Arrow tables, of some whole videos each: millions are too many for records.

        Of the fields that say what is spoken and when, they have only `columns`.
        """
        for table in self.sighted(ledger.CLIPS, ledger.visibility_of, video_ids, columns):
            is_visible = pc.greater_equal(table["visibility"], self.filters.min_visibility)
            yield table.append_column("visible", is_visible)

    def triplets(
        self, video_ids: Collection[str] | None = None, *, with_rejected: bool = False
    ) -> Iterator[Triplet]:
        """The triplets that pass the filters, in order of video id and time."""
        can_look = self.manifest.seeing_stream is not None
        for table in self.sighted(ledger.TRIPLETS, ledger.answers_of, video_ids):
            for (_, triplet), seen in zip(
                from_table(table, Triplet), sightings_in(table), strict=True
            ):
                # Imported triplets have no scores, and count as checked.
                awaits_look = can_look and bool(triplet.scores)
                triplet = with_verdict(triplet, seen, self.filters, awaits_look=awaits_look)
                if with_rejected or triplet.rejection is None:
                    yield triplet

    def sighted(
        self,
        name: str,
        sightings_of: Callable[[Stream], str],
        video_ids: Collection[str] | None,
        columns: Sequence[str] | None = None,
    ) -> Iterator[pa.Table]:
        """A table's rows in order, some whole videos at a time, as `with_sightings` gives them."""
        if name not in self.tables:
            return
        stream = self.manifest.seeing_stream
        sightings = sightings_of(stream) if stream else None
        if video_ids is None and self.tables.count(name) < self.tables.count(SOURCES):
            video_ids = self.tables.value_counts(name, "video_id")  # few videos have any
        for group in self.groups(video_ids, size=_VIDEOS_AT_ONCE):
            if table := with_sightings(self.tables, name, columns, sightings, group):
                yield table

    def annotated_questions(self, video_ids: Collection[str] | None = None) -> list[Triplet]:
        return [a.as_triplet() for a in self.annotations(video_ids) if a.stage == "finished"]

    def questions(self, video_ids: Collection[str] | None = None) -> Iterator[Triplet]:
        """A benchmark's questions and the finished annotations, by video id. No filter applies."""
        annotated: dict[str, list[Triplet]] = defaultdict(list)
        for question in self.annotated_questions(video_ids):
            annotated[question.video_id].append(question)
        for group in self.groups(video_ids, size=_VIDEOS_AT_ONCE):
            imported = self._records(ledger.QUESTIONS, Triplet, group)
            own = (question for id in group for question in annotated.pop(id, []))
            yield from merge(imported, own, key=attrgetter("video_id"))

    def annotations(self, video_ids: Collection[str] | None = None) -> list[Annotation]:
        """The questions that people asked of footage that the corpus holds, as they stand now."""
        stored = read_annotations(self.labels, video_ids)
        held = self.footage({annotation.subject.video_id for annotation in stored})
        return [a for a in stored if held.get(a.subject.video_id) == a.subject.footage]

    def steps(self, video_id: str) -> list[Step]:
        """The steps of a video's task in their order, where a benchmark says when they happen."""
        return list(self._records(ledger.STEPS, Step, [video_id]))

    @property
    def stream(self) -> Stream:
        """The feature stream of the encoder that the corpus was last built with."""
        if not self.has_features:
            raise CorpusError(f"{self.folder} has no features yet: build it without skipping them")
        return self.manifest.streams[-1]

    @property
    def has_features(self) -> bool:
        streams = self.manifest.streams
        return bool(streams) and ledger.features_of(streams[-1]) in self.tables

    def feature_width(self, stream: Stream) -> int:
        with store_errors("read", self.folder):
            rows = self.tables[ledger.features_of(stream)].schema.field("rows")
        return int(rows.type.value_type.list_size)

    def features(self, video_id: str, stream: Stream | None = None) -> Halves:
        """A video's rows, (rows, width). An image-text encoder's have unit length."""
        for _, rows in self.all_features([video_id], stream):
            return rows
        raise UsageError(f"{self.folder} has no features for a video with the id {video_id!r}")

    def all_features(
        self, video_ids: Collection[str] | None = None, stream: Stream | None = None
    ) -> Iterator[tuple[str, Halves]]:
        """(video id, rows) for each video that has features, in order of id."""
        name = ledger.features_of(stream or self.stream)
        for group in self.groups(video_ids, size=_FEATURES_AT_ONCE):
            for id, own in groupby(self.tables.records(name, FeatureBlock, group), itemgetter(0)):
                yield id, np.concatenate([block.rows for _, block in own])

    def _records(self, name: str, kind: type[R], video_ids: Collection[str] | None) -> Iterator[R]:
        return (record for _, record in self.tables.records(name, kind, video_ids))
