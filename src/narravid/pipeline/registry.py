"""Keeping the corpus's list of videos true to the files that were found."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import fields, replace
from functools import cache
from pathlib import Path

from narravid.corpus import CorpusWriter
from narravid.digests import digest
from narravid.download_settings import SiteOptions
from narravid.errors import InputError, NarravidError
from narravid.formats.outputs import exported_files
from narravid.ledger import IMPORTED, MEDIA, SUBTITLES, Entry, features_of
from narravid.pipeline.identities import Identities, stamp
from narravid.records import Source
from narravid.sources import FoundVideo, VideoInfo, read_info
from narravid.sources.addresses import stem_of, without_credentials
from narravid.sources.ids import Ids, safe_id
from narravid.sources.names import bracketed_id
from narravid.sources.sites import address_of

log = logging.getLogger(__name__)


class Registry:
    """Gives each new video an id for life, and has the stages that read a changed file redone."""

    def __init__(self, corpus: CorpusWriter) -> None:
        self._corpus = corpus
        self._ids = Ids(corpus.sources)
        self._exported_files = cache(exported_files)

    def register(self, videos: Sequence[FoundVideo]) -> None:
        before = dict(self._corpus.sources)
        awaiting_files = {
            file_stem(source): source for source in before.values() if not source.file
        }
        owners = {}
        for video, id in Identities(self._corpus).match(videos).items():
            old = before[id] if id else _awaited(video, awaiting_files)
            owners[str(video.path)] = self._update(old, video)
        for id in before:
            source = self._corpus.sources[id]
            if source.file and owners.get(source.file.path, id) != id:
                log.warning("%s is now another video; %s keeps its records", source.file.path, id)
                self._corpus.put_source(
                    replace(source, file=None, subtitle_files=(), info_file=None)
                )

    def enlist(self, listed: Iterable[Source], options: SiteOptions) -> dict[str, str]:
        """Add videos that are to be downloaded, and return each one's full address by its id.

        Of several rows for one video the best ranked counts, as in HowTo100M.
        """
        best: dict[str, Source] = {}
        for row in listed:
            name = row.address or row.id
            best[name] = min(best.get(name, row), row, key=lambda r: (r.rank is None, r.rank))
        known = {_listed_name(source): source for source in self._corpus.sources.values()}
        addresses = {}
        spellings: Counter[str] = Counter()
        for name, row in best.items():
            address = address_of(name, options)
            spellings[stored := without_credentials(address)] += 1
            if spellings[stored] > 1:  # then what looked like a credential tells videos apart
                stored += f"#{spellings[stored]}"
            row = replace(row, address=stored)
            old = known.get(_listed_name(row))
            row = replace(row, id=old.id if old else self._ids.new(row.id))
            if (new := _with_facts(old, row)) != old:
                self._corpus.put_source(new)
                if old and old.address != new.address and not new.file:
                    self._corpus.outdate(new.id, MEDIA)
            addresses[new.id] = address
        return addresses

    def attach(self, id: str, video: FoundVideo) -> None:
        self._update(self._corpus.sources[id], video)

    def _update(self, old: Source | None, video: FoundVideo) -> str:
        new = self._described(old or Source(id=""), video)
        is_replaced = old and stamp(old.file) != stamp(new.file) and old.info_file and new.info_file
        if old is None or (is_replaced and old.site_id != new.site_id):
            new = self._described(Source(id=""), video) if old else new
            new = replace(new, id=self._ids.new(new.site_id or video.path.stem))
            self._corpus.put_source(new)
        elif new != old:
            self._corpus.put_source(new)
            if stamp(new.file) != stamp(old.file):
                self._corpus.outdate(old.id, MEDIA)
            if old.file and old.file.size != video.size:
                self._drop_imported_features(new)
            if _subtitle_inputs(new) != _subtitle_inputs(old):
                self._corpus.outdate(old.id, SUBTITLES)
            if old.subtitle_files and not new.subtitle_files:
                log.warning("%s no longer has its subtitle file", video.path)
        return new.id

    def _drop_imported_features(self, source: Source) -> None:
        for stage in map(features_of, self._corpus.manifest.streams):
            entry = self._corpus.ledger[source.id].get(stage)
            if entry and entry.recipe == IMPORTED:
                log.warning("%s has changed, so its imported features are dropped", source.id)
                self._corpus.store(source.id, Entry(stage, recipe="", result=""), [])

    def _described(self, source: Source, video: FoundVideo) -> Source:
        """The source with a video's files, and with what its info file says if that has changed."""
        subtitles = tuple(
            file
            for file in video.subtitles
            if Path(file.path).name not in self._exported_files(Path(file.path).parent)
        )
        if video.info != source.info_file:
            info = _read_info(Path(video.info.path)) if video.info else VideoInfo()
            source = replace(
                source,
                site_id=info.id or source.site_id,
                title=info.title,
                views=info.views,
                stated_language=info.language,
            )
        return replace(source, file=video.file, subtitle_files=subtitles, info_file=video.info)


def state_facts(corpus: CorpusWriter, stated: Source) -> None:
    """Add a video, or take over what an import states about one that the corpus holds."""
    if not stated.id or safe_id(stated.id) != stated.id:
        raise NarravidError(f"{stated.id!r} cannot be a video's id: it is no safe file name")
    if stated.address:
        stated = replace(stated, address=without_credentials(stated.address))
    old = corpus.sources.get(stated.id)
    if (new := _with_facts(old, stated)) != old:
        corpus.put_source(new)
    # A video that could not be downloaded is of use again with what is imported.
    if new.file is None and (new != old or new.address):
        corpus.outdate(new.id, MEDIA)


def file_stem(source: Source) -> str:
    """What the file of a video that has none yet is called. Many addresses end alike."""
    if source.address and not source.site_id:
        return f"{safe_id(stem_of(source.address))}-{digest(source.address)[:8]}"
    return source.id


def _listed_name(source: Source) -> str:
    return source.site_id or source.address or source.id


def _with_facts(old: Source | None, stated: Source) -> Source:
    if old is None:
        return stated
    facts = {
        f.name: value for f in fields(Source) if (value := getattr(stated, f.name)) != f.default
    }
    return replace(old, **facts)


def _awaited(video: FoundVideo, awaiting: dict[str, Source]) -> Source | None:
    """Take the video that this file is named for: `id.mp4`, or yt-dlp's `Title [id].mp4`."""
    stem = video.path.stem
    return awaiting.pop(stem if stem in awaiting else bracketed_id(stem) or stem, None)


def _subtitle_inputs(source: Source) -> object:
    files = [(Path(file.path).name, stamp(file)) for file in source.subtitle_files]
    return files, source.site_id, source.stated_language


def _read_info(path: Path) -> VideoInfo:
    try:
        return read_info(path)
    except InputError as error:
        log.warning("Ignored %s (%s)", path, error)
        return VideoInfo()
