"""The look-ups behind search, in a process that stays open as `serve` does. Prints JSON.

    python benchmarks/scale_search.py CORPUS

CORPUS is one that scale.py has made. No query is asked twice.
"""

import csv
import json
import os
import sys
import time
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
from scale_data import FILLERS, VERBS, new_queries

from narravid import Corpus, ledger
from narravid.corpus.columns import unpack
from narravid.corpus.lookups import Place, load_vector_index, nearest_moments
from narravid.query.search import SHORTLIST, place_scores, search_in
from narravid.query.spaces import open_space
from narravid.vectors import unit

QUERIES = 100


def timed(look_up, queries):
    """The results, and the milliseconds that each took."""
    results, milliseconds = [], []
    for query in queries:
        started = time.perf_counter()
        results.append(look_up(query))
        milliseconds.append(1000 * (time.perf_counter() - started))
    return results, milliseconds


def spread(name, milliseconds):
    yield f"{name}, median ms", np.median(milliseconds)
    yield f"{name}, 95th percentile ms", np.percentile(milliseconds, 95)


def exact_shortlists(corpus, vectors):
    """Each vector's nearest moments, nearest first, by comparing it with all."""
    table, places, cosines = ledger.moments_of(corpus.stream), [], []
    for batch in corpus.tables.batches(table, columns=[*Place._fields, "vector"]):
        cosines.append(vectors @ unit(unpack(batch["vector"])).T)
        places.append(batch.select(list(Place._fields)))
    places = pa.Table.from_batches(places).combine_chunks()
    for own in np.hstack(cosines):
        rows = np.argpartition(-own, SHORTLIST)[:SHORTLIST]
        yield [Place(**row) for row in places.take(rows[np.argsort(-own[rows])]).to_pylist()]


def picture(corpus):
    """The queries are people's captions of other videos."""
    with Path(os.environ["NARRAVID_TEST_DATA"], "msrvtt", "msrvtt_test.csv").open() as file:
        captions = [row["sentence"] for row in islice(csv.DictReader(file), QUERIES)]
    space = open_space(corpus, None)
    vectors = space.embed_texts(captions)
    load_vector_index(corpus, corpus.stream)
    found, times = timed(lambda v: nearest_moments(corpus, corpus.stream, v, SHORTLIST), vectors)
    yield "Moments", corpus.tables.count(ledger.moments_of(corpus.stream))
    yield from spread("Index look-up", times)

    def rescored(shortlist, vector):
        scores = place_scores(corpus, space, shortlist, vector[None])
        return sorted(scores, key=scores.get, reverse=True)

    def recall(ours, exact):
        return len(set(islice(ours, 10)) & set(exact[:10])) / 10

    cases = list(zip(found, exact_shortlists(corpus, vectors), vectors, strict=True))
    yield "Recall@10 of the look-up", np.mean([recall(near, exact) for near, exact, _ in cases])
    hits = [recall(rescored(near, v), rescored(exact, v)) for near, exact, v in cases]
    yield "Recall@10 of the search, which rescores the shortlist", np.mean(hits)


def speech(corpus):
    def search(query):
        return search_in(corpus, query, by="speech", k=10, model=None, progress=False)

    yield "Clips", corpus.tables.count(ledger.CLIPS)
    yield from spread("Full-text search", timed(search, islice(new_queries(), QUERIES))[1])
    words = [*FILLERS, *VERBS[:10]]
    commonest = [*words, *(" ".join(words[n : n + 6]) for n in range(len(words) - 5))]
    # Nothing is looked up for stop words.
    times = [time for hits, time in zip(*timed(search, commonest), strict=True) if hits]
    yield from spread("Full-text search, commonest words", times)


def main(folder):
    with Corpus.open(folder) as corpus:
        print(json.dumps(dict([*picture(corpus), *speech(corpus)])))


if __name__ == "__main__":
    main(sys.argv[1])
