"""The joint embedding on MSR-VTT's 1k-A videos: retrieval, `locate`, and the negatives study.

    python benchmarks/embedding.py DATA/msrvtt SCRATCH [PART...]

The parts are untrained, heads, paper, locate and negatives. The folder holds `msrvtt_test.csv`,
`videodatainfo.json` with a train and a test split, and SigLIP 2's features in `siglip2/`.
"""

import json
import random
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

import narravid
from narravid.cli import figures
from narravid.models.checkpoints import find_checkpoint
from narravid.vectors import unit

ENCODER = narravid.Settings().encoder
CHAIN = 8
WORDS_FROM = "distilbert/distilbert-base-uncased"


def imported(corpus, format, captions, features):
    if not corpus.exists():
        narravid.import_(corpus, format, captions, progress=False)
        narravid.import_(corpus, "features", features, encoder=ENCODER, rate=1, progress=False)
    return corpus


def captioned(data, scratch):
    return imported(scratch / "captioned", "msrvtt", data / "videodatainfo.json", data / "siglip2")


def chained(data, scratch, *, by_category):
    """Eight clips of one split make a video. Each keeps one caption, or by category all."""
    folder = scratch / ("category-chains" if by_category else "chains")
    listing = json.loads((data / "videodatainfo.json").read_text())
    captions, groups = defaultdict(list), defaultdict(list)
    for sentence in listing["sentences"]:
        captions[sentence["video_id"]].append(sentence["caption"])
    for video in listing["videos"]:
        groups[video["split"], video["category"] if by_category else 0].append(video["video_id"])
    draw, database = random.Random(0), {}
    (folder / "features").mkdir(parents=True, exist_ok=True)
    for (split, category), ids in groups.items():
        draw.shuffle(ids)
        for first in range(0, len(ids) - CHAIN + 1, CHAIN):
            clips = {id: np.load(data / "siglip2" / f"{id}.npy") for id in ids[first:][:CHAIN]}
            ends = np.cumsum([len(rows) for rows in clips.values()]).tolist()
            name = f"{split}-{category}-{first}"
            np.save(folder / "features" / name, np.concatenate(list(clips.values())))
            database[name] = {
                "duration": ends[-1],
                "subset": "training" if split == "train" else "validation",
                "recipe_type": str(category),
                "annotations": [
                    {"segment": [start, end], "sentence": text}
                    for id, start, end in zip(clips, [0, *ends], ends, strict=False)
                    for text in (captions[id] if by_category else [draw.choice(captions[id])])
                ],
            }
    (folder / "chains.json").write_text(json.dumps({"database": database}))
    return imported(folder / "corpus", "youcook2", folder / "chains.json", folder / "features")


def word_vectors(scratch):
    """DistilBERT's table of whole words, cut to its 300 main directions, in word2vec's format."""
    if not (path := scratch / "words.bin").exists():
        model = find_checkpoint(WORDS_FROM).folder()
        words = (model / "vocab.txt").read_text(encoding="utf-8").split("\n")
        table = load_file(model / "model.safetensors")[
            "distilbert.embeddings.word_embeddings.weight"
        ]
        table = table - table.mean(axis=0)
        vectors = 3 * unit(table @ np.linalg.eigh(table.T @ table)[1][:, -300:])
        entries = [
            w.encode() + b" " + v.tobytes()
            for w, v in zip(words, vectors, strict=False)
            if w.isalnum()
        ]
        path.write_bytes(b"%d 300\n" % len(entries) + b"\n".join(entries))
    return path


def untrained(data, scratch):
    official = imported(scratch / "official", "msrvtt", data / "msrvtt_test.csv", data / "siglip2")
    for corpus in (official, captioned(data, scratch)):
        figures.retrieval(narravid.eval("retrieval", corpus), as_json=False)


def trained(name, corpus, scratch, **settings):
    result = narravid.train("embedding", corpus, scratch / name, **settings)
    figures.trained(result, as_json=False)
    figures.retrieval(narravid.eval("retrieval", corpus, model=result.model), as_json=False)


def heads(data, scratch):
    trained("heads", captioned(data, scratch), scratch)


def paper(data, scratch):
    words = word_vectors(scratch)
    trained("paper", captioned(data, scratch), scratch, preset="paper", word_vectors=words)


def locate(data, scratch):
    corpus = chained(data, scratch, by_category=False)
    inside = defaultdict(list)
    with narravid.Corpus.open(corpus) as opened:
        for video in opened.videos():
            clips = list(opened.clips([video.id]))
            hits = narravid.locate(corpus, video.id, [clip.text for clip in clips], by="picture")
            for clip, hit in zip(clips, hits, strict=True):
                shared = min(clip.end, hit.end) - max(clip.start, hit.start)
                whole = max(clip.end, hit.end) - min(clip.start, hit.start)
                is_inside = clip.start <= (hit.start + hit.end) / 2 < clip.end
                inside[video.split].append((is_inside, max(0, shared) / whole))
    for split, outcomes in inside.items():
        share, overlap = np.mean(outcomes, axis=0)
        print(f"{split}: {share:.1%} of {len(outcomes)} centred in their clip, IoU {overlap:.2f}")


def negatives(data, scratch):
    corpus = chained(data, scratch, by_category=True)
    batches = {"videos_per_batch": 16, "pairs_per_video": 32, "epochs": 15}
    words = {"preset": "paper", "word_vectors": word_vectors(scratch), "min_clip_seconds": 0}
    for name, settings in {
        "heads": {},
        "words": words | {"width": 512, "learning_rate": 2e-3},
    }.items():
        print(f"\n### {name}")
        result = narravid.study(
            "negatives", corpus, scratch / f"{name}-study", **batches, **settings
        )
        figures.study(result, as_json=False)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (untrained, heads, paper, locate, negatives)}
    for name in sys.argv[3:] or parts:
        print(f"\n## {name}")
        parts[name](Path(sys.argv[1]), Path(sys.argv[2]))
