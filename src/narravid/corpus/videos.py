"""Putting together what several tables know of each video."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from operator import attrgetter
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from narravid import ledger
from narravid.columnar import Columns
from narravid.corpus.columns import as_columns
from narravid.corpus.entries import Judgement, judgements, ledger_of
from narravid.corpus.manifest import Manifest
from narravid.corpus.tables import SOURCES, Tables
from narravid.filtering import drawn_splits, exclusion, guarded_split
from narravid.records import Copy, Source, Stream, Video
from narravid.settings import Filters


def describe_videos(
    tables: Tables, manifest: Manifest, filters: Filters, video_ids: Collection[str] | None
) -> Columns[Video]:
    """In order of id. Each list here has one value for each video."""
    if not (batches := list(tables.batches(SOURCES, video_ids))):
        return Columns.of(Video, [])
    rows = pa.concat_batches(batches).sort_by("video_id")
    stated = as_columns(rows, Source).column
    ids = stated("id")

    def stored(name: str, *columns: str) -> list[list[Any]]:
        if not (found := list(tables.batches(name, video_ids, ["video_id", *columns]))):
            return [[None] * len(ids) for _ in columns]
        table = pa.Table.from_batches(found)
        table = table.take(pc.index_in(rows["video_id"], table["video_id"]))
        return [column.to_pylist() for column in table.columns[1:]]

    judged = list(map(judgements(tables, manifest.recipes, video_ids).__getitem__, ids))
    durations, widths, heights = (
        [value or None for value in values]
        for values in stored(ledger.MEDIA, "shape.duration", "shape.width", "shape.height")
    )
    narration = [stored(name, "language", "origin") for name in (ledger.SUBTITLES, ledger.SPEECH)]
    languages, origins = (
        [read or heard for read, heard in zip(*both, strict=True)]
        for both in zip(*narration, strict=True)
    )
    words = word_counts(tables, video_ids) if filters.min_words else {}
    links = [link for stream in manifest.copy_streams for link in stored_links(tables, stream)]
    groups = copy_groups(tables, links)
    originals = {copy.id: original.id for original, *copies in groups for copy in copies}
    guarded = {s.id: split for g in groups for split in [guarded_split(g)] for s in g}
    # Copies share their original's draw.
    draws = drawn_splits(map(originals.get, ids, ids), filters)
    tainted = {s.id for group in groups if any(copy.overlaps for copy in group) for s in group}
    facts = zip(ids, stated("overlaps"), stated("views"), durations, strict=True)
    return Columns(
        Video,
        {
            **{name: stated(name) for name in ("id", "title", "views", "task", "category", "rank")},
            "path": [file and Path(file.path) for file in stated("file")],
            **{name: list(map(attrgetter(name), judged)) for name in Judgement._fields},
            "duration": durations,
            "width": widths,
            "height": heights,
            "language": languages,
            "words_from": origins,
            "split": [
                split or guarded.get(id) or drawn
                for id, split, drawn in zip(ids, stated("split"), draws, strict=True)
            ],
            "duplicate_of": list(map(originals.get, ids)),
            "excluded": [
                exclusion(
                    bool(overlaps) or id in tainted, views, seconds, words.get(id, 0), filters
                )
                for id, overlaps, views, seconds in facts
            ],
        },
    )


def word_counts(tables: Tables, video_ids: Collection[str] | None) -> Counter[str]:
    counts: Counter[str] = Counter()
    for batch in tables.batches(ledger.CLIPS, video_ids, ["video_id", "text"]):
        # A clip's text has one space between two words.
        spaces = pa.table({"id": batch["video_id"], "n": pc.count_substring(batch["text"], " ")})
        sums = spaces.group_by("id").aggregate([("n", "sum"), ("n", "count")]).to_pylist()
        counts.update({row["id"]: row["n_sum"] + row["n_count"] for row in sums})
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
