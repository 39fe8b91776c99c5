"""Putting together what several tables know of each video."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path

from narravid import ledger
from narravid.corpus.entries import judgements, ledger_of
from narravid.corpus.manifest import Manifest
from narravid.corpus.tables import SOURCES, Tables
from narravid.filtering import exclusion, split_of
from narravid.records import Copy, Media, Source, Stream, Video
from narravid.settings import Filters


def describe_videos(
    tables: Tables, manifest: Manifest, filters: Filters, video_ids: Collection[str] | None
) -> list[Video]:
    judged = judgements(tables, manifest.recipes, video_ids)
    shapes = {id: media.shape for id, media in tables.records(ledger.MEDIA, Media, video_ids)}
    narration = {
        id: (language, origin)
        for name in (ledger.SPEECH, ledger.SUBTITLES)
        for batch in tables.batches(name, video_ids, ["video_id", "language", "origin"])
        for id, language, origin in zip(*batch.to_pydict().values(), strict=True)
    }
    words = word_counts(tables, video_ids) if filters.min_words else Counter()
    links = [link for stream in manifest.copy_streams for link in stored_links(tables, stream)]
    copies = {source.id: group for group in copy_groups(tables, links) for source in group}

    def describe(source: Source) -> Video:
        status, problems = judged[source.id]
        shape = shapes.get(source.id)
        language, origin = narration.get(source.id, (None, None))
        duration = (shape.duration or None) if shape else None
        group = copies.get(source.id, [source])
        return Video(
            id=source.id,
            path=Path(source.file.path) if source.file else None,
            status=status,
            cause="; ".join(map(str, problems)) or None,
            problems=problems,
            duration=duration,
            width=(shape.width or None) if shape else None,
            height=(shape.height or None) if shape else None,
            language=language,
            words_from=origin,
            title=source.title,
            views=source.views,
            split=split_of(source, group, filters),
            duplicate_of=group[0].id if group[0].id != source.id else None,
            excluded=exclusion(source, group, duration, words[source.id], filters),
            task=source.task,
            category=source.category,
            rank=source.rank,
        )

    return [describe(source) for _, source in sorted(tables.records(SOURCES, Source, video_ids))]


def word_counts(tables: Tables, video_ids: Collection[str] | None) -> Counter[str]:
    counts: Counter[str] = Counter()
    for batch in tables.batches(ledger.CLIPS, video_ids, ["video_id", "text"]):
        for row in batch.to_pylist():
            counts[row["video_id"]] += len(row["text"].split())
    return counts


def stored_links(tables: Tables, stream: Stream) -> Iterator[tuple[str, str]]:
    """The pairs of copies that builds have found, unless the other has since changed or gone."""
    links = list(tables.records(ledger.copies_of(stream), Copy))
    entries = ledger_of(tables, {copy.other_id for _, copy in links})
    for video_id, copy in links:
        features = entries[copy.other_id].get(ledger.features_of(stream))
        if features and features.result == copy.other_features:
            yield video_id, copy.other_id


def copy_groups(tables: Tables, links: Iterable[tuple[str, str]]) -> list[list[Source]]:
    """The videos that links connect, each group in the order in which they were added."""
    groups: dict[str, set[str]] = {}
    for pair in links:
        smaller, larger = sorted((groups.setdefault(id, {id}) for id in pair), key=len)
        if smaller is not larger:
            larger |= smaller
            groups.update(dict.fromkeys(smaller, larger))
    members: dict[int, list[Source]] = defaultdict(list)
    sources = (source for _, source in tables.records(SOURCES, Source, groups.keys()))
    for source in sorted(sources, key=lambda source: source.number):
        members[id(groups[source.id])].append(source)
    return list(members.values())
