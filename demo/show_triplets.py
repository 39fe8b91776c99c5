"""Print a few of a corpus's triplets."""

import sys
from itertools import islice

import narravid

with narravid.Corpus.open(sys.argv[1]) as corpus:
    for triplet in islice(corpus.triplets(), 8):
        print(f"{triplet.video_id}  {triplet.start:5.1f} s  {triplet.question}  {triplet.answer}")
