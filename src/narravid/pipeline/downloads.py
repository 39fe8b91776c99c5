"""Fetching the listed videos that a corpus has no file for, and noting why any is missing."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from narravid.corpus import CorpusWriter
from narravid.digests import digest
from narravid.download_settings import YOUTUBE, SiteOptions
from narravid.errors import Cause, Problem
from narravid.files import writing
from narravid.ledger import MEDIA, Entry
from narravid.meter import Meter
from narravid.pipeline.registry import Registry, file_stem
from narravid.records import Source
from narravid.sources import find_videos
from narravid.sources.addresses import HIDDEN
from narravid.sources.downloading import Wishes, downloader
from narravid.sources.names import VIDEO_EXTENSIONS, split_name
from narravid.sources.sites import address_of

_SECONDS_BETWEEN_COMMITS = 10
_QUEUED = Problem(Cause.QUEUED, "no build has finished its download yet")
_LOCKED_OUT = Problem(
    Cause.QUEUED, "its address holds credentials, which are not kept: name it again"
)


@dataclass(frozen=True)
class Downloads:
    """A missing video's problem is the outcome of opening it, so no later stage runs on it."""

    corpus: CorpusWriter
    folder: Path
    wishes: Wishes
    options: SiteOptions
    # Those named in this run, by id. Only they still have their credentials.
    addresses: Mapping[str, str]
    shows_progress: bool

    def fetch(self, *, retry: bool) -> None:
        listed = [source for source in self.corpus.sources.values() if source.address]
        listed.sort(key=lambda source: source.number)
        wanted = [s for s in listed if not s.file and (retry or not self._is_lost(s))]
        if not wanted:
            return
        with writing(self.folder):
            self.folder.mkdir(parents=True, exist_ok=True)
            # A build that was stopped, or another corpus, may have left the file.
            at_hand = self._videos_by_stem()
            files = {s.id: at_hand[stem] for s in wanted if (stem := file_stem(s)) in at_hand}
            for source in wanted:
                self._note(source, _QUEUED if self._address(source) else _LOCKED_OUT)
            self.corpus.commit()
            if missing := [s for s in wanted if s.id not in files and self._address(s)]:
                working = [source for source in listed if source.file or source.id in files]
                files.update(self._download(missing, working))
        found = {v.path: v for v in find_videos(files.values(), exclude=lambda _: True).videos}
        registry = Registry(self.corpus)
        for id, path in files.items():
            if path in found:
                registry.attach(id, found[path])

    def _download(self, missing: list[Source], working: list[Source]) -> Iterator[tuple[str, Path]]:
        scratch = self.folder / f".narravid-{digest(str(self.corpus.folder))}"
        with (
            Meter("Downloads", len(missing), "videos", is_shown=self.shows_progress) as meter,
            downloader(self.wishes, self.options, scratch) as downloads,
        ):
            for address in filter(None, map(self._address, working)):
                downloads.trust(address)
            downloads.trust_given_controls()
            last_commit = time.monotonic()
            for source, fetched in downloads.each((s, self._address(s)) for s in missing):
                if isinstance(fetched, Problem):
                    self._note(source, fetched)
                else:
                    yield source.id, fetched.move_to(self.folder, file_stem(source))
                meter.advance()
                if time.monotonic() - last_commit > _SECONDS_BETWEEN_COMMITS:
                    self.corpus.commit()
                    last_commit = time.monotonic()

    def _videos_by_stem(self) -> dict[str, Path]:
        return {
            stem: path
            for path in sorted(self.folder.iterdir(), key=str)
            for stem, extension in [split_name(path.name)]
            if extension in VIDEO_EXTENSIONS
        }

    def _address(self, source: Source) -> str:
        """Blank if only the user knows it in full."""
        if source.id in self.addresses:
            return self.addresses[source.id]
        if source.site_id and self.options.address_template != YOUTUBE:
            return address_of(source.site_id, self.options)
        return source.address if source.address and HIDDEN not in source.address else ""

    def _is_lost(self, source: Source) -> bool:
        entry = self.corpus.ledger[source.id].get(MEDIA)
        return bool(entry and entry.recipe and any(not p.cause.is_pending for p in entry.problems))

    def _note(self, source: Source, problem: Problem) -> None:
        # A video with imported captions or features stays of use without its file.
        old = self.corpus.ledger[source.id].get(MEDIA)
        result = old.result if old else ""
        new = Entry(MEDIA, self.corpus.manifest.recipes[MEDIA], result, not result, (problem,))
        if new != old:
            self.corpus.note(source.id, new)
