"""Fetching the listed videos that a corpus has no file for, and noting why any is missing."""

import logging
import time
from collections import Counter
from collections.abc import Mapping
from pathlib import Path

from narravid.corpus import CorpusWriter
from narravid.digests import digest
from narravid.download_settings import YOUTUBE, SiteOptions
from narravid.errors import Cause, Problem
from narravid.ledger import MEDIA, Entry
from narravid.meter import Meter
from narravid.pipeline.registry import Registry, file_stem
from narravid.records import Source
from narravid.sources import find_videos
from narravid.sources.downloading import Wishes, downloader
from narravid.sources.names import VIDEO_EXTENSIONS, split_name
from narravid.sources.visits import address_of

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_COMMITS = 10
_NOT_YET = Problem(Cause.DOWNLOAD_FAILED, "the build stopped before it came to this download")


class Downloads:
    """A missing video's problem is the outcome of opening it, so no later stage runs on it."""

    def __init__(self, corpus: CorpusWriter, folder: Path, options: SiteOptions) -> None:
        self._corpus = corpus
        self._folder = folder
        self._options = options

    def fetch(
        self, addresses: Mapping[str, str], wishes: Wishes, *, retry: bool, shows_progress: bool
    ) -> None:
        """`addresses` are those named in this run, by id. Only they have their credentials."""
        listed = [source for source in self._corpus.sources.values() if source.address]
        listed.sort(key=lambda source: source.number)
        wanted = [s for s in listed if not s.file and (retry or not self._is_lost(s))]
        if not wanted:
            return
        self._folder.mkdir(parents=True, exist_ok=True)
        # A build that was stopped, or another corpus, may have left the file.
        at_hand = self._videos_by_stem()
        files = {s.id: at_hand[stem] for s in wanted if (stem := file_stem(s)) in at_hand}
        missing = [source for source in wanted if source.id not in files]
        for source in missing:
            if not self._problem(source):
                self._note(source, _NOT_YET)
        self._corpus.commit()

        def address(source: Source) -> str:
            return addresses.get(source.id) or self._address_again(source)

        lost: Counter[Cause] = Counter()
        scratch = self._folder / f".narravid-{digest(str(self._corpus.folder))}"
        meter = Meter(
            "Downloads", len(missing), "videos", is_shown=shows_progress and bool(missing)
        )
        with meter, downloader(wishes, self._options, scratch) as downloads:
            for source in listed:
                if source.file or source.id in files:
                    downloads.trust(address(source))
            downloads.trust_given_controls()
            last_commit = time.monotonic()
            for source, fetched in downloads.each((source, address(source)) for source in missing):
                if isinstance(fetched, Problem):
                    self._note(source, fetched)
                    lost[fetched.cause] += 1
                else:
                    files[source.id] = fetched.move_to(self._folder, file_stem(source))
                meter.advance()
                if time.monotonic() - last_commit > _SECONDS_BETWEEN_COMMITS:
                    self._corpus.commit()
                    last_commit = time.monotonic()
        if lost:
            log.warning("Not downloaded: %s", ", ".join(f"{n:,} {c}" for c, n in lost.items()))
        found = {v.path: v for v in find_videos(files.values(), exclude=lambda _: True).videos}
        registry = Registry(self._corpus)
        for id, path in files.items():
            if path in found:
                registry.attach(id, found[path])

    def _videos_by_stem(self) -> dict[str, Path]:
        return {
            stem: path
            for path in sorted(self._folder.iterdir())
            for stem, extension in [split_name(path.name)]
            if extension in VIDEO_EXTENSIONS
        }

    def _address_again(self, source: Source) -> str:
        """The stored address, unless this run names a template for bare ids."""
        if source.site_id and self._options.address_template != YOUTUBE:
            return address_of(source.site_id, self._options)
        return source.address or ""

    def _is_lost(self, source: Source) -> bool:
        problem = self._problem(source)
        return problem is not None and not problem.cause.is_pending

    def _problem(self, source: Source) -> Problem | None:
        entry = self._corpus.ledger[source.id].get(MEDIA)
        return entry.problems[-1] if entry and entry.recipe and entry.problems else None

    def _note(self, source: Source, problem: Problem) -> None:
        # A video with imported captions or features stays of use without its file.
        entry = self._corpus.ledger[source.id].get(MEDIA)
        result = entry.result if entry else ""
        recipe = self._corpus.manifest.recipes[MEDIA]
        self._corpus.note(source.id, Entry(MEDIA, recipe, result, not result, (problem,)))
