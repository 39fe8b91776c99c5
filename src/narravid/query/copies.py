"""Finding videos' copies: the index names a few suspects, and their rows are compared."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from narravid.corpus import Corpus
from narravid.corpus.lookups import nearest_videos
from narravid.curation.footage import are_same_rows, is_same_footage, probes
from narravid.models.backbones.recipes import is_backbone
from narravid.records import Halves, Stream
from narravid.workers import available_cores

_VIDEOS_AT_ONCE = 16
_NEIGHBOURS = 48
_MOST_SUSPECTS = 12
# Reading a suspect's rows is most of the work. All but the likeliest must come this near a probe.
_SUSPECT_COSINE = 0.83


def find_copies(
    videos: Corpus, video_ids: Collection[str] | None, stream: Stream, *, among: Corpus
) -> Iterator[tuple[str, list[str]]]:
    """Each of these videos that has features, with the ids of the others that have its footage."""
    is_copy = are_same_rows if is_backbone(stream.name) else is_same_footage
    for group in videos.groups(video_ids, size=_VIDEOS_AT_ONCE):
        rows = dict(videos.all_features(group, stream))
        accusers = defaultdict(list)
        own_ids = [id if among is videos else None for id in rows]
        with ThreadPoolExecutor(available_cores()) as threads:
            named = threads.map(partial(_suspects, among, stream), rows.values(), own_ids)
            for id, suspects in zip(rows, named, strict=True):
                for suspect in suspects:
                    accusers[suspect].append(id)
        copies: dict[str, list[str]] = {id: [] for id in rows}
        for suspect, theirs in among.all_features(accusers, stream):
            for id in accusers[suspect]:
                if is_copy(rows[id], theirs):
                    copies[id].append(suspect)
        yield from copies.items()


def _suspects(corpus: Corpus, stream: Stream, rows: Halves, own_id: str | None) -> list[str]:
    vectors = probes(rows, stream.rows_per_second)
    suspicion: dict[str, float] = defaultdict(float)
    close = set()
    for near in nearest_videos(corpus, stream, vectors, _NEIGHBOURS, outside=own_id):
        for rank, id in enumerate(near, 1):
            suspicion[id] += 1 / rank
        close |= {id for id, cosine in near.items() if cosine >= _SUSPECT_COSINE}
    ranked = sorted(suspicion, key=lambda id: (-suspicion[id], id))[:_MOST_SUSPECTS]
    return ranked[:1] + [id for id in ranked[1:] if id in close]
