"""Whether our int8 features find MSR-VTT's videos as often as the unquantised model's do.

    python benchmarks/feature_recall.py DATA/msrvtt

The folder holds `videos/`, their reference features in `siglip2/`, the official queries in
`msrvtt_test.csv` and all captions in `videodatainfo.json`. Both sides get the same text vectors.
"""

import csv
import json
import sys
import tempfile
from pathlib import Path

import numpy as np

import narravid
from narravid.models.checkpoints import find_checkpoint
from narravid.models.encoder import TextEncoder
from narravid.models.hardware import Hardware
from narravid.query.scoring import picture_scores
from narravid.vectors import unit


def recall_at_1(features, texts, truth):
    scores = np.stack([picture_scores(unit(rows), texts) for rows in features.values()])
    return 100 * np.mean(np.array(list(features))[scores.argmax(axis=0)] == truth)


def main(data, scratch):
    narravid.build(data / "videos", scratch, skip="speech,qa", device="cpu", progress=False)
    with narravid.Corpus.open(scratch) as corpus:
        ours = dict(corpus.all_features())
    theirs = {id: np.load(data / "siglip2" / f"{id}.npy") for id in ours}
    with (data / "msrvtt_test.csv").open() as file:
        official = [(row["video_id"], row["sentence"]) for row in csv.DictReader(file)]
    sentences = json.loads((data / "videodatainfo.json").read_text())["sentences"]
    captions = [(sentence["video_id"], sentence["caption"]) for sentence in sentences]

    encoder = TextEncoder(find_checkpoint(narravid.Settings().encoder), Hardware())
    for name, pairs in [("official queries", official), ("captions", captions)]:
        truth, queries = zip(*(pair for pair in pairs if pair[0] in ours), strict=True)
        texts = encoder.encode_once(queries)
        reference, own = (recall_at_1(features, texts, truth) for features in (theirs, ours))
        print(f"R@1, {len(ours)} videos, {len(truth)} {name}: {own:.1f}; reference {reference:.1f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
