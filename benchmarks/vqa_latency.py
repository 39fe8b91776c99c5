"""Time `ask` with its models loaded, on every video of a corpus.

python benchmarks/vqa_latency.py CORPUS [MODEL]
"""

import sys
import time

import numpy as np

import narravid

QUESTIONS = (
    "What is the person holding?",
    "How long should you keep your hand there?",
    # The slowest kind. The number is new each time, so that no cache has the thing's colours.
    "What colour is shirt N?",
)


def main(corpus, model=None):
    with narravid.Corpus.open(corpus) as opened:
        ids = opened.video_ids()
    for id in ids:
        narravid.ask(corpus, id, QUESTIONS[1], model=model)
    for question in QUESTIONS:
        seconds = []
        for id in ids:
            before = time.perf_counter()
            narravid.ask(
                corpus, id, question.replace("N", str(time.time_ns() % 10**6)), model=model
            )
            seconds.append(time.perf_counter() - before)
        print(f"median {np.median(seconds):.2f} s, slowest {max(seconds):.2f} s: {question}")


if __name__ == "__main__":
    main(*sys.argv[1:])
