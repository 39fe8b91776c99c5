"""`duplicates`: re-uploads within a corpus, and overlap with a benchmark."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from narravid.corpus import Corpus, CorpusWriter
from narravid.corpus.entries import ledger_of
from narravid.corpus.tables import SOURCES
from narravid.corpus.videos import copy_groups, stored_links
from narravid.digests import digest
from narravid.errors import CorpusError, UsageError
from narravid.files import PathLike
from narravid.ledger import Entry, copies_of, features_of
from narravid.meter import Meter
from narravid.models.backbones.recipes import is_backbone
from narravid.pipeline.copies import find_copies
from narravid.records import Copy, Source, Stream
from narravid.runner.stage import result_of
from narravid.sources.names import bracketed_id

log = logging.getLogger(__name__)


_VIDEOS_PER_COMMIT = 2_000
# A bare id must have a capital after its first letter, or "lesson_1024" would pass for one.
_BARE_ID = re.compile(r"(?=.+[A-Z])(?=.*[a-z])[\w-]{11}", re.ASCII)


def duplicates(
    corpus: PathLike, *, against: PathLike | None = None, unmark: PathLike | None = None
) -> list[list[str]]:
    """Groups of videos with the same footage, as paths, or as ids where there is no file.

    With `against`, another corpus, a group is one of this corpus's videos and then its matches
    there. Those videos are marked, and export and training leave them out. `unmark` takes such
    a corpus's marks away again, and gives the videos that had them as one group.
    """
    if against is not None and unmark is not None:
        raise UsageError("give --against or --unmark, not both")
    if unmark is not None:
        return [_unmark(corpus, Path(unmark))]
    if against is not None:
        return _mark_overlap(Path(corpus).resolve(), Path(against).resolve())
    with Corpus.open(corpus) as opened:
        stream, streams = opened.stream, opened.manifest.copy_streams
        links = [link for each in streams for link in stored_links(opened.tables, each)]
        pending = _unsearched(ledger_of(opened.tables), stream)
        for id, others in find_copies(opened, pending, stream, among=opened):
            links += ((id, other) for other in others)
        return [list(map(_name, group)) for group in copy_groups(opened.tables, links)]


def link_copies(writer: CorpusWriter, stream: Stream, *, shows_progress: bool) -> None:
    """Search the index for copies of each video that is new, so that splits keep them together."""
    # A video with a benchmark's own split keeps it, whatever it copies.
    pending = [id for id in _unsearched(writer.ledger, stream) if not writer.sources[id].split]
    if not pending:
        return
    writer.manifest.needs[copies_of(stream)] = (features_of(stream),)
    with (
        Corpus.open(writer.folder) as corpus,
        Meter("Duplicates", len(pending), "videos", is_shown=shows_progress) as meter,
    ):
        for count, (id, others) in enumerate(find_copies(corpus, pending, stream, among=corpus), 1):
            copies = [Copy(o, writer.ledger[o][features_of(stream)].result) for o in others]
            writer.store(id, Entry(copies_of(stream), digest(), result_of(copies)), copies)
            meter.advance()
            if count % _VIDEOS_PER_COMMIT == 0:
                writer.commit()
        writer.commit()
    writer.tidy()


def _unsearched(ledger: Mapping[str, Mapping[str, Entry]], stream: Stream) -> list[str]:
    rows, copies = features_of(stream), copies_of(stream)
    return [
        id
        for id, entries in ledger.items()
        if rows in entries and entries[rows].result and copies not in entries
    ]


def _mark_overlap(folder: Path, benchmark: Path) -> list[list[str]]:
    if folder == benchmark:
        raise UsageError("a corpus overlaps itself wholly: leave out --against to find its copies")
    with Corpus.open(benchmark) as other, CorpusWriter.open(folder) as writer:
        theirs = dict(other.tables.records(SOURCES, Source))
        matches: dict[str, dict[str, None]] = defaultdict(dict)
        with Corpus.open(folder) as own:
            pairs = list(_same_ids(writer.sources, theirs))
            if streams := _shared_streams(own, other):
                pairs += _same_footage(own, other, streams)
            elif any(map(_site_id, theirs.values())):
                log.warning("Compared by YouTube id only: the two have no features of one encoder")
            else:
                raise CorpusError(
                    f"nothing to compare: {benchmark} has no YouTube ids, and the two corpora "
                    "have no features of one encoder"
                )
            for id, match in pairs:
                matches[id][_name(theirs[match])] = None
        for id in matches:
            source = writer.sources[id]
            marks = tuple(sorted({*source.overlaps, str(benchmark)}))
            writer.put_source(replace(source, overlaps=marks))
        writer.commit()
        writer.tidy()
        if matches:
            log.info("Marked %d videos, which export and training now leave out", len(matches))
        return [[_name(writer.sources[id]), *matches[id]] for id in sorted(matches)]


def _unmark(corpus: PathLike, benchmark: Path) -> list[str]:
    names = {str(benchmark), str(benchmark.resolve())}
    with CorpusWriter.open(corpus) as writer:
        marked = [source for source in writer.sources.values() if source.overlaps]
        if not (freed := [source for source in marked if names.intersection(source.overlaps)]):
            held = ", ".join(sorted({mark for source in marked for mark in source.overlaps}))
            raise UsageError(f"no video has a mark of {benchmark}: the marks are {held or 'none'}")
        for source in freed:
            marks = tuple(mark for mark in source.overlaps if mark not in names)
            writer.put_source(replace(source, overlaps=marks))
        writer.commit()
        writer.tidy()
    return sorted(map(_name, freed))


def _same_ids(own: dict[str, Source], theirs: dict[str, Source]) -> Iterator[tuple[str, str]]:
    by_site_id = defaultdict(list)
    for source in theirs.values():
        by_site_id[_site_id(source)].append(source.id)
    for source in own.values():
        if site_id := _site_id(source):
            yield from ((source.id, match) for match in by_site_id[site_id])


def _site_id(source: Source) -> str | None:
    """A video's id on YouTube: as stated, or from a file name such as `Title [id]` or `id`."""
    bare = source.id if _BARE_ID.fullmatch(source.id) else None
    return source.site_id or bracketed_id(source.id) or bare


def _shared_streams(own: Corpus, other: Corpus) -> list[Stream]:
    return [
        stream
        for stream in own.manifest.copy_streams
        if features_of(stream) in own.tables and features_of(stream) in other.tables
    ]


def _same_footage(own: Corpus, other: Corpus, streams: list[Stream]) -> Iterator[tuple[str, str]]:
    if all(is_backbone(stream.name) for stream in streams):
        log.warning("%s features show only exact copies, not altered ones", streams[0].name)
    for stream in streams:
        # Each of the benchmark's videos is looked up, since it is usually the smaller corpus.
        for match, ids in find_copies(other, None, stream, among=own):
            yield from ((id, match) for id in ids)


def _name(source: Source) -> str:
    return source.file.path if source.file else source.id
