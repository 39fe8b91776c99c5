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
from scale_data import FILLERS, new_queries

from narravid import Corpus, ledger
from narravid.corpus.columns import unpack
from narravid.corpus.lookups import load_vector_index, nearest_moments
from narravid.query.search import SHORTLIST, search_in
from narravid.query.spaces import encode_texts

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


def exact_tens(corpus, vectors):
    """The (video id, start) of each vector's ten nearest moments, by comparing it with all."""
    best = [[] for _ in vectors]
    columns = ["video_id", "start", "vector"]
    for batch in corpus.tables.batches(ledger.moments_of(corpus.stream), columns=columns):
        cosines = vectors @ np.array(unpack(batch["vector"]), np.float32).T
        for ten, own in zip(best, cosines, strict=True):
            for row in np.flatnonzero(own > (ten[-1][0] if len(ten) == 10 else -1)):
                ten.append((own[row], batch["video_id"][row].as_py(), batch["start"][row].as_py()))
            ten[:] = sorted(ten, reverse=True)[:10]
    return [{moment[1:] for moment in ten} for ten in best]


def picture(corpus):
    with Path(os.environ["NARRAVID_TEST_DATA"], "msrvtt", "msrvtt_test.csv").open() as file:
        captions = [row["sentence"] for row in islice(csv.DictReader(file), QUERIES)]
    vectors = encode_texts(corpus.stream, captions)
    load_vector_index(corpus, corpus.stream)
    found, times = timed(lambda v: nearest_moments(corpus, corpus.stream, v, SHORTLIST), vectors)
    yield "Moments", corpus.tables.count(ledger.moments_of(corpus.stream))
    yield from spread("Index look-up", times)
    pairs = list(zip(exact_tens(corpus, vectors), found, strict=True))
    for name, count in (("Recall@10", 10), ("Exact ten within the shortlist", SHORTLIST)):
        hits = [len(ten & {place[:2] for place in islice(near, count)}) for ten, near in pairs]
        yield name, np.mean(hits) / 10


def speech(corpus):
    def search(query):
        return search_in(corpus, query, by="speech", k=10, model=None, progress=False)

    yield "Clips", corpus.tables.count(ledger.CLIPS)
    yield from spread("Full-text search", timed(search, islice(new_queries(), QUERIES))[1])
    commonest = [*FILLERS, *(" ".join(FILLERS[n : n + 4]) for n in range(len(FILLERS) - 3))]
    # Nothing is looked up for stop words.
    times = [time for hits, time in zip(*timed(search, commonest), strict=True) if hits]
    yield from spread("Full-text search, commonest words", times)


def main(folder):
    with Corpus.open(folder) as corpus:
        print(json.dumps(dict([*picture(corpus), *speech(corpus)])))


if __name__ == "__main__":
    main(sys.argv[1])
