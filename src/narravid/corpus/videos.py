"""Putting together what several tables know of each video."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise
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
from narravid.corpus.totals import count_words
from narravid.filtering import drawn_splits, exclusion, guarded_split
from narravid.records import Copy, Source, Stream, Video
from narravid.settings import Filters

# Some fields of `Video`, each with a value for every video.
_Fields = dict[str, Sequence[Any]]


def describe_videos(
    tables: Tables, manifest: Manifest, filters: Filters, video_ids: Collection[str] | None
) -> Columns[Video]:
    """In order of id."""
    if not (batches := list(tables.batches(SOURCES, video_ids))):
        return Columns.of(Video, [])
    # The ledger is Arrow's work, and the rest is mostly Python's.
    with ThreadPoolExecutor(1) as executor:
        judging = executor.submit(judgements, tables, manifest.recipes, video_ids)
        rows = pa.concat_batches(batches).sort_by("video_id")
        sources = as_columns(rows, Source)
        fields = _stated(sources) | _found(partial(_beside, tables, video_ids, rows["video_id"]))
        words = word_counts(tables, video_ids) if filters.min_words else {}
        links = [link for stream in manifest.copy_streams for link in stored_links(tables, stream)]
        fields |= _filtered(sources, copy_groups(tables, links), fields["duration"], words, filters)
    judged = list(map(judging.result().__getitem__, fields["id"]))
    fields |= {name: list(map(attrgetter(name), judged)) for name in Judgement._fields}
    return Columns(Video, fields)


def _stated(sources: Columns[Source]) -> _Fields:
    fields = {n: sources.column(n) for n in ("id", "title", "views", "task", "category", "rank")}
    return fields | {"path": [file and Path(file.path) for file in sources.column("file")]}


def _found(read: Callable[..., list[list[Any]]]) -> _Fields:
    shapes = read(ledger.MEDIA, "shape.duration", "shape.width", "shape.height")
    durations, widths, heights = ([value or None for value in values] for values in shapes)
    narration = [read(name, "language", "origin") for name in (ledger.SUBTITLES, ledger.SPEECH)]
    languages, origins = (
        [written or heard for written, heard in zip(*both, strict=True)]
        for both in zip(*narration, strict=True)
    )
    sizes: _Fields = {"duration": durations, "width": widths, "height": heights}
    return sizes | {"language": languages, "words_from": origins}


def _beside(
    tables: Tables, video_ids: Collection[str] | None, ids: pa.Array, name: str, *columns: str
) -> list[list[Any]]:
    """Columns of a table with at most one row a video, in the order of `ids`."""
    if not (batches := list(tables.batches(name, video_ids, ["video_id", *columns]))):
        return [[None] * len(ids) for _ in columns]
    table = pa.Table.from_batches(batches)
    table = table.take(pc.index_in(ids, table["video_id"]))
    return [column.to_pylist() for column in table.columns[1:]]


def _filtered(
    sources: Columns[Source],
    groups: list[list[Source]],
    durations: Sequence[float | None],
    words: Mapping[str, int],
    filters: Filters,
) -> _Fields:
    """Copies share their overlap and, unless a benchmark gives one its own, their split."""
    originals = {copy.id: original.id for original, *copies in groups for copy in copies}
    guarded = {s.id: split for group in groups for split in [guarded_split(group)] for s in group}
    tainted = {s.id for group in groups if any(copy.overlaps for copy in group) for s in group}
    ids, splits, overlaps, views = map(sources.column, ("id", "split", "overlaps", "views"))
    draws = drawn_splits(map(originals.get, ids, ids), filters)
    return {
        "duplicate_of": list(map(originals.get, ids)),
        "split": [
            split or guarded.get(id) or drawn
            for id, split, drawn in zip(ids, splits, draws, strict=True)
        ],
        "excluded": [
            exclusion(bool(marks) or id in tainted, seen, seconds, words.get(id, 0), filters)
            for id, marks, seen, seconds in zip(ids, overlaps, views, durations, strict=True)
        ],
    }


def word_counts(tables: Tables, video_ids: Collection[str] | None) -> Counter[str]:
    counts: Counter[str] = Counter()
    for batch in tables.batches(ledger.CLIPS, video_ids, ["video_id", "text"]):
        runs, texts = pc.run_end_encode(batch["video_id"]), batch["text"]
        bounds = pairwise([0, *runs.run_ends.to_pylist()])
        for video_id, (first, stop) in zip(runs.values.to_pylist(), bounds, strict=True):
            counts[video_id] += count_words(texts[first:stop])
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
