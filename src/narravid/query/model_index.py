"""A trained model's index of a corpus's moments.

It is a small corpus of its own in the user's cache. So searching needs no right to write to the
corpus, does not wait for a build, and embeds only the videos that are new or changed.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from narravid.corpus import Corpus, CorpusWriter, is_corpus
from narravid.corpus.entries import ledger_of
from narravid.corpus.following import Follower
from narravid.digests import digest
from narravid.files import writing
from narravid.ledger import Entry, features_of, moments_of
from narravid.locking import lock
from narravid.meter import Meter
from narravid.models.cache import cached_folder
from narravid.query.features import whole_videos
from narravid.query.spaces import Space
from narravid.records import Moment, Source
from narravid.vectors import unit

_VIDEOS_PER_COMMIT = 200

# What one search has read of an index serves the next.
_follower = lru_cache(maxsize=1)(Follower)


@contextmanager
def index_of(corpus: Corpus, space: Space, *, shows_progress: bool) -> Iterator[Corpus]:
    """What holds the space's vectors, as the moments of its first stream."""
    if space.key is None:
        yield corpus
        return
    home = cached_folder("indexes", digest(str(corpus.folder), space.key), lambda _: None)
    with writing(home), (home / "lock").open("a") as file:
        lock(file, wait=True)
        if not _is_current(home / "index", corpus):
            with CorpusWriter.open(home / "index", create=True) as index:
                _update(index, corpus, space, shows_progress)
    with _follower(home / "index").open() as opened:
        yield opened


def _is_current(folder: Path, corpus: Corpus) -> bool:
    return is_corpus(folder) and Corpus(folder).manifest.settings == {"indexed": corpus.state}


def _update(index: CorpusWriter, corpus: Corpus, space: Space, shows_progress: bool) -> None:
    table, rows = moments_of(space.streams[0]), list(map(features_of, space.streams))
    recipes, homes = {}, {}
    for id, entries in ledger_of(corpus.tables).items():
        results = {name: entry.result for name, entry in entries.items() if entry.result}
        # A video's moments have the same spans in whichever stream has them.
        home = next((n for n in map(moments_of, corpus.manifest.streams) if n in results), None)
        if home and results.keys() >= set(rows):
            recipes[id], homes[id] = digest([results[name] for name in (home, *rows)]), home
    for id in index.sources.keys() - recipes.keys():
        index.remove(id)
    held = {id: entries[table].recipe for id, entries in index.ledger.items()}
    pending = sorted(id for id, recipe in recipes.items() if held.get(id) != recipe)
    with Meter(
        "Indexing", len(pending), "videos", is_shown=shows_progress and bool(pending)
    ) as meter:
        for group in corpus.groups(pending, size=_VIDEOS_PER_COMMIT):
            for id, moments in _moments(corpus, space, {id: homes[id] for id in group}):
                if id not in index.sources:
                    index.put_source(Source(id))
                index.store(id, Entry(table, recipes[id], result=recipes[id]), moments)
                meter.advance()
            index.commit()
    index.manifest.settings = {"indexed": corpus.state}
    index.commit()
    index.tidy()


def _moments(
    corpus: Corpus, space: Space, homes: dict[str, str]
) -> Iterator[tuple[str, list[Moment]]]:
    places = defaultdict(list)
    for home in set(homes.values()):
        for id, moment in corpus.tables.records(
            home, Moment, [i for i in homes if homes[i] == home]
        ):
            places[id].append(moment)
    for id, video in whole_videos(corpus, space.streams, homes):
        embedded = space.embed_excerpts([space.excerpt(video, m.start, m.end) for m in places[id]])
        vectors = unit([rows.mean(axis=0) for rows in embedded]).astype(np.float16)
        yield id, [replace(m, vector=vector) for m, vector in zip(places[id], vectors, strict=True)]
