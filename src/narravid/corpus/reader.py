"""Reading a corpus as it was at one commit."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Self, TypeVar

import numpy as np

from narravid import ledger
from narravid.corpus import locks
from narravid.corpus.manifest import read_manifest
from narravid.corpus.tables import LEDGER, SOURCES, Tables
from narravid.errors import CorpusError, UsageError
from narravid.records import (
    Clip,
    FeatureBlock,
    Halves,
    Media,
    Source,
    Stream,
    Transcript,
    Triplet,
    Video,
)

R = TypeVar("R")


class Corpus:
    """A snapshot of a corpus, which a running build does not disturb.

    Methods that take `video_ids` give every video's records without them.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest = read_manifest(folder)
        self.tables = Tables(folder, self.manifest.versions)

    @classmethod
    @contextmanager
    def open(cls, folder: str | os.PathLike[str]) -> Iterator[Self]:
        folder = Path(folder).absolute()
        with locks.as_reader(folder):
            yield cls(folder)

    def videos(self, video_ids: Collection[str] | None = None) -> list[Video]:
        """In order of id."""
        entries: dict[str, dict[str, ledger.Entry]] = defaultdict(dict)
        for video_id, entry in self.tables.records(LEDGER, ledger.Entry, video_ids):
            entries[video_id][entry.stage] = entry
        shapes = {id: m.shape for id, m in self.tables.records(ledger.MEDIA, Media, video_ids)}
        narration = {
            row["video_id"]: row
            for name in (ledger.SPEECH, ledger.SUBTITLES)
            for batch in self.tables.batches(name, video_ids, ["video_id", "language", "origin"])
            for row in batch.to_pylist()
        }
        videos = []
        for id, source in sorted(self.tables.records(SOURCES, Source, video_ids)):
            status, problems = ledger.judge(entries[id], self.manifest.recipes)
            shape, words = shapes.get(id), narration.get(id, {})
            videos.append(
                Video(
                    id=id,
                    path=Path(source.file.path) if source.file else None,
                    status=status,
                    cause="; ".join(map(str, problems)) or None,
                    problems=problems,
                    duration=shape.duration if shape else None,
                    width=shape.width if shape else None,
                    height=shape.height if shape else None,
                    language=words.get("language"),
                    words_from=words.get("origin"),
                    title=source.title,
                    views=source.views,
                    split=source.split,
                    task=source.task,
                    category=source.category,
                    rank=source.rank,
                )
            )
        return videos

    def video_ids(self) -> list[str]:
        return sorted(self.tables.value_counts(SOURCES, "video_id"))

    def transcript(self, video_id: str) -> Transcript | None:
        for name in (ledger.SUBTITLES, ledger.SPEECH):
            for transcript in self._records(name, Transcript, [video_id]):
                return transcript
        return None

    def clips(self, video_ids: Collection[str] | None = None) -> Iterator[Clip]:
        return self._records(ledger.CLIPS, Clip, video_ids)

    def triplets(
        self, video_ids: Collection[str] | None = None, *, with_rejected: bool = False
    ) -> Iterator[Triplet]:
        for triplet in self._records(ledger.TRIPLETS, Triplet, video_ids):
            if with_rejected or triplet.rejection is None:
                yield triplet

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

    def features(self, video_id: str) -> Halves:
        """A video's unit rows, (rows, width)."""
        for _, rows in self.all_features([video_id]):
            return rows
        raise UsageError(f"{self.folder} has no features for a video with the id {video_id!r}")

    def all_features(
        self, video_ids: Collection[str] | None = None
    ) -> Iterator[tuple[str, Halves]]:
        blocks = self.tables.records(ledger.features_of(self.stream), FeatureBlock, video_ids)
        for video_id, own in groupby(blocks, itemgetter(0)):
            yield video_id, np.concatenate([block.rows for _, block in own])

    def _records(self, name: str, kind: type[R], video_ids: Collection[str] | None) -> Iterator[R]:
        return (record for _, record in self.tables.records(name, kind, video_ids))
