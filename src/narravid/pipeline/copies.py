"""Finding videos' copies: the index names a few suspects, and their rows are compared."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

from narravid.corpus import Corpus
from narravid.corpus.lookups import nearest_videos
from narravid.curation.footage import are_same_rows, is_same_footage, probes
from narravid.models.backbones.recipes import is_backbone
from narravid.records import Halves, Stream
from narravid.workers import available_cores

_VIDEOS_AT_ONCE = 16
_NEIGHBOURS = 48
_MOST_SUSPECTS = 12
# Reading a suspect's rows is most of the work. The likeliest is read, and those this near a probe.
# That is a cosine of 0.83, or about 0.915 where an index answers, among its many lookalikes.
_SUSPECT_DISTANCE = 0.17


class _Suspects(NamedTuple):
    likely: list[str]
    unlikely: list[str]


def find_copies(
    videos: Corpus, video_ids: Collection[str] | None, stream: Stream, *, among: Corpus
) -> Iterator[tuple[str, list[str]]]:
    """Each of these videos that has features, with the ids of the others that have its footage."""
    for group in videos.groups(video_ids, size=_VIDEOS_AT_ONCE):
        rows = dict(videos.all_features(group, stream))
        own_ids = [id if among is videos else None for id in rows]
        with ThreadPoolExecutor(available_cores()) as threads:
            named = threads.map(partial(_suspects, among, stream), rows.values(), own_ids)
            suspects = dict(zip(rows, named, strict=True))
        confirmed = partial(_confirmed, among, stream, rows)
        first = confirmed({id: own.likely for id, own in suspects.items()})
        # Where the likeliest is a copy, others may lie just behind it, however far from a probe.
        further = confirmed({id: suspects[id].unlikely for id in first})
        yield from ((id, sorted(first.get(id, []) + further.get(id, []))) for id in rows)


def _confirmed(
    corpus: Corpus, stream: Stream, rows: Mapping[str, Halves], suspects: Mapping[str, list[str]]
) -> dict[str, list[str]]:
    """The copies among each video's suspects, if it has any. A suspect's rows are read once."""
    is_copy = are_same_rows if is_backbone(stream.name) else is_same_footage
    accusers, copies = defaultdict(list), defaultdict(list)
    for id, own in suspects.items():
        for suspect in own:
            accusers[suspect].append(id)
    for suspect, theirs in corpus.all_features(accusers, stream):
        for id in accusers[suspect]:
            if is_copy(rows[id], theirs):
                copies[id].append(suspect)
    return copies


def _suspects(corpus: Corpus, stream: Stream, rows: Halves, own_id: str | None) -> _Suspects:
    vectors = probes(rows, stream.rows_per_second)
    suspicion: dict[str, float] = defaultdict(float)
    close = set()
    for near in nearest_videos(corpus, stream, vectors, _NEIGHBOURS, outside=own_id):
        for rank, id in enumerate(near, 1):
            suspicion[id] += 1 / rank
        close |= {id for id, distance in near.items() if distance <= _SUSPECT_DISTANCE}
    ranked = sorted(suspicion, key=lambda id: (-suspicion[id], id))[:_MOST_SUSPECTS]
    likely = ranked[:1] + [id for id in ranked[1:] if id in close]
    return _Suspects(likely, [id for id in ranked if id not in likely])
