"""Storing what any importer yields, a portion at a time."""

import logging
import time
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from narravid import ledger
from narravid.columnar import Columns
from narravid.corpus import CorpusWriter
from narravid.errors import NarravidError
from narravid.filtering import SPLITS
from narravid.formats.importers.imported import ImportedVideo
from narravid.pipeline.imported_features import FeatureIntake
from narravid.pipeline.imported_files import KnownNames
from narravid.pipeline.plan import plan_after_import
from narravid.pipeline.registry import state_facts
from narravid.records import Cue
from narravid.runner.backlog import pending_videos
from narravid.runner.run import expect
from narravid.runner.shortcut import run_here
from narravid.runner.stage import result_of
from narravid.settings import Settings

log = logging.getLogger(__name__)

_BYTES_PER_COMMIT = 64 * 2**20
# About what a record takes in memory, together with those that are made from it.
_RECORD_BYTES = 1300
_CUE_BYTES_IN_COLUMNS = 170
_SECONDS_BETWEEN_LINES = 15
# The tables that importers fill, and what a user calls their content.
_NOUNS = {
    ledger.SUBTITLES: "captions",
    ledger.QUESTIONS: "questions",
    ledger.TRIPLETS: "triplets",
    ledger.STEPS: "steps",
}


def in_portions(videos: Iterable[ImportedVideo]) -> Iterator[list[ImportedVideo]]:
    portion, size = [], 0
    for video in videos:
        portion.append(video)
        size += _size(video)
        if size > _BYTES_PER_COMMIT:
            yield portion
            portion, size = [], 0
    if portion:
        yield portion


class Intake:
    def __init__(
        self, writer: CorpusWriter, settings: Settings, path: Path, *, may_train_on_tests: bool
    ) -> None:
        self._writer = writer
        self._settings = settings
        self._path = path
        self._may_train_on_tests = may_train_on_tests
        self._names = KnownNames(writer.sources)
        self._features = FeatureIntake(writer)
        # A corpus of nothing but features takes those of any video.
        self._takes_any_features = not (
            any(source.file for source in writer.sources.values())
            or any(map(writer.tables.count, _NOUNS))
        )
        self._stored: set[str] = set()
        self._totals: Counter[str] = Counter()
        self._replaced: Counter[str] = Counter()
        self._strays = self._leaks = self._held_out = 0

    def store(self, portions: Iterable[list[ImportedVideo]], *, shows_progress: bool) -> None:
        last_line = time.monotonic()
        for portion in portions:
            if kept := self._store_portion(portion):
                # A video that is only listed waits, since its records often follow.
                self._finish({v.source.id: None for v in kept if v.tables or v.features})
            if shows_progress and time.monotonic() - last_line > _SECONDS_BETWEEN_LINES:
                last_line = time.monotonic()
                log.info("Importing: %s so far", self._summary())
        if self._strays and not self._stored:
            raise NarravidError("no feature file is named for the id of a video in the corpus")

    def report(self, *, expects_files: bool) -> None:
        """Say what was stored, what it replaced, and what is missing."""
        log.info("Imported %s", self._summary())
        for what, count in (+self._replaced).items():
            log.warning("A later file replaces the %s of %d videos", what, count)
        if self._leaks:
            log.warning("Left out %d questions about videos of a held-out split", self._leaks)
        if self._held_out:
            log.warning("%d videos stay in the held-out split that they had", self._held_out)
        if self._strays:
            log.warning("Passed over the features of %d videos that the corpus lacks", self._strays)
        sources, streams = self._writer.sources, self._writer.manifest.streams
        missing = {
            f"no {stream.name} features": sources.keys() - self._having(ledger.features_of(stream))
            for stream in self._features.streams
        }
        without_file = {id for id in self._stored if sources[id].file is None}
        if expects_files:
            missing["no file"] = {id for id, source in sources.items() if source.file is None}
        elif not missing:
            seen = (self._having(ledger.features_of(stream)) for stream in streams)
            missing["neither a file nor features yet"] = without_file.difference(*seen)
        for lack, ids in missing.items():
            if ids:
                log.warning("%d of %d videos have %s", len(ids), len(sources), lack)

    def _store_portion(self, portion: list[ImportedVideo]) -> list[ImportedVideo]:
        kept = []
        for video in portion:
            id = self._names.find(video)
            if id is None and video.has_only_features and not self._takes_any_features:
                self._strays += 1
                continue
            video = video.renamed(id or video.source.id)
            if self._would_leak(video):
                if video.questions:
                    self._leaks += len(video.questions)
                    continue
                self._held_out += 1
                video = replace(video, source=replace(video.source, split=None))
            self._store_records(video)
            kept.append(video)
        self._features.store(kept)
        self._stored.update(video.source.id for video in kept)
        return kept

    def _finish(self, video_ids: Collection[str]) -> None:
        """Make clips and moments while the records are at hand, and commit them all."""
        writer = self._writer
        stages = plan_after_import(self._settings, next(reversed(writer.manifest.streams), None))
        expect(writer, stages)
        for stage in stages:
            run_here(writer, stage, pending_videos(writer, stage, video_ids))
        writer.commit()

    def _store_records(self, video: ImportedVideo) -> None:
        writer, source = self._writer, video.source
        old = writer.sources.get(source.id)
        self._replaced["split"] += bool(old and old.split and source.split not in (None, old.split))
        try:
            state_facts(writer, source)
        except NarravidError as error:
            raise NarravidError(f"cannot import {self._path}: {error}") from error
        self._names.learn(source)
        for name, records in video.tables.items():
            before = writer.ledger[source.id].get(name)
            entry = ledger.Entry(name, ledger.IMPORTED, result_of(records))
            self._replaced[_NOUNS[name]] += bool(before and before.result not in ("", entry.result))
            writer.store(source.id, entry, records)
            self._takes_any_features = False
            self._totals[_NOUNS[name]] += len(_cues(video) if name == ledger.SUBTITLES else records)

    def _would_leak(self, video: ImportedVideo) -> bool:
        """A video has one split, so a less guarded one would take its held-out records along."""
        old, split = self._writer.sources.get(video.source.id), video.source.split
        if not (old and split):
            return False
        if ledger.QUESTIONS in self._writer.ledger[old.id]:
            return old.split in SPLITS[: SPLITS.index(split)]
        return (old.split, split) == ("test", "train") and not self._may_train_on_tests

    def _having(self, table: str) -> set[str]:
        entries = self._writer.ledger
        return {id for id in entries if table in entries[id] and entries[id][table].result}

    def _summary(self) -> str:
        counts = {"videos": len(self._stored), **self._totals}
        return ", ".join(f"{count:,} {noun}" for noun, count in counts.items())


def _cues(video: ImportedVideo) -> Sequence[Cue]:
    return video.transcript.cues if video.transcript else ()


def _size(video: ImportedVideo) -> int:
    cues, others = _cues(video), len(video.questions) + len(video.triplets) + len(video.steps)
    return (
        _RECORD_BYTES * (4 + others)
        + len(cues) * (_CUE_BYTES_IN_COLUMNS if isinstance(cues, Columns) else _RECORD_BYTES)
        + sum(2 * rows.count * rows.width for rows in video.features.values())
    )
