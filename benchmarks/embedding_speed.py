"""Time the paper's training, 4096 wide with 32 videos of 64 pairs, beside a plain implementation.

    python benchmarks/embedding_speed.py [STEPS]

The data is made up, in HowTo100M's shape. Both sides start from the same weights, draw the same
pairs and read them from the disk, so their losses must agree. Nothing else should run meanwhile.
"""

import json
import sys
import tempfile
import time
from copy import deepcopy
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn.functional import relu

import narravid
from narravid.models.words import content_words
from narravid.training.embedding import EmbeddingCourse
from narravid.training.loop import Trainer
from narravid.training.schedule import Schedule
from narravid.training.settings import EMBEDDING_PRESETS, EmbeddingSettings, TrainingOptions
from narravid.vectors import unit

LINES, SECONDS, VOCABULARY = 110, 390, 20_000
RATES = {"resnet152": 1.0, "resnext101": 1.5}


def make_corpus(scratch, videos):
    """A line has about four words, by Zipf's law, and its rows lean towards their vectors."""
    random = np.random.default_rng(0)
    vectors = random.normal(0, 0.15, (VOCABULARY, 300)).astype(np.float32)
    entries = (b"w%d " % number + vector.tobytes() for number, vector in enumerate(vectors))
    (scratch / "words.bin").write_bytes(b"%d 300\n" % VOCABULARY + b"\n".join(entries))
    odds = 1 / np.arange(10, VOCABULARY + 10)
    looks = random.normal(0, 1, (300, 2048)).astype(np.float32)
    captions = {}
    for video in range(videos):
        starts = np.sort(random.uniform(0, SECONDS - 8, LINES)).round(2)
        said = [
            random.choice(VOCABULARY, n, p=odds / odds.sum()) for n in random.integers(1, 8, LINES)
        ]
        captions[f"video{video:06}"] = {
            "start": starts.tolist(),
            "end": (starts + random.uniform(1, 7, LINES)).round(2).tolist(),
            "text": [" ".join(f"w{number}" for number in words) for words in said],
        }
        shown = np.stack([vectors[words].mean(axis=0) for words in said]) @ looks
        for stream, rate in RATES.items():
            lines = np.searchsorted(starts, np.arange(SECONDS * rate) / rate).clip(1) - 1
            rows = np.maximum(0, shown[lines] + random.normal(0, 1, (len(lines), 2048)))
            (scratch / stream).mkdir(exist_ok=True)
            np.save(scratch / stream / f"video{video:06}", unit(rows).astype(np.float16))
    (scratch / "caption.json").write_text(json.dumps(captions))
    corpus = scratch / "corpus"
    narravid.import_(corpus, "howto100m", scratch / "caption.json", progress=False)
    for stream, rate in RATES.items():
        narravid.import_(
            corpus, "features", scratch / stream, encoder=stream, rate=rate, progress=False
        )
    return corpus, {f"w{number}": vector for number, vector in enumerate(vectors)}


class Plain(nn.Module):
    """fp32, with each text padded to 20 words, and the padding masked."""

    def __init__(self, ours):
        super().__init__()
        self.words, self.text, self.video = map(deepcopy, (ours.words, ours.text, ours.video))

    def forward(self, words, is_word, clips):
        pooled = (relu(self.words(words)) * is_word).max(dim=1).values
        return self.text(pooled) @ self.video(clips).T


def plain_batch(drawn, scratch, vectors):
    words, clips, files = np.zeros((len(drawn), 20, 300), np.float32), [], {}
    for padded, (video, pair) in zip(words, drawn, strict=True):
        own = [vectors[word] for word in content_words(pair.texts[0])][:20]
        padded[: len(own)] = own
        if video not in files:
            files[video] = [np.load(scratch / s / f"{video}.npy").astype(np.float32) for s in RATES]
        spans = [slice(int(pair.start * rate), int(pair.end * rate) + 1) for rate in RATES.values()]
        clips.append(
            np.concatenate(
                [unit(rows[s].max(axis=0)) for rows, s in zip(files[video], spans, strict=True)]
            )
        )
    words = torch.from_numpy(words)
    return words, words.any(dim=-1, keepdim=True), torch.from_numpy(np.stack(clips))


def plain_steps(network, course, schedule, scratch, vectors):
    optimiser = torch.optim.Adam(network.parameters())
    for step in range(schedule.steps):
        ids = schedule.videos(step)
        # Our own batch gives the draw and the weights, and its time is not counted.
        weights = course.batch(ids, schedule.random(step, purpose=1)).weights
        drawn = course.draw(ids, schedule.random(step, purpose=1))
        started = time.perf_counter()
        scores = network(*plain_batch([(v.video_id, pair) for v, pair in drawn], scratch, vectors))
        own = scores.diagonal()
        hinges = relu(0.1 + scores - own[:, None]) + relu(0.1 + scores - own[None, :])
        loss = (weights * hinges).mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.param_groups[0]["lr"] = schedule.rate(step)
        optimiser.step()
        yield loss.item(), time.perf_counter() - started


def our_steps(course, settings):
    trainer = Trainer(course, settings, TrainingOptions(device="cpu"))
    started = time.perf_counter()
    for step, batch in enumerate(trainer.batches(range(settings.steps))):
        yield trainer.step(step, batch), time.perf_counter() - started
        started = time.perf_counter()


def main(steps, scratch):
    corpus, vectors = make_corpus(scratch, videos=220)
    values = {"word_vectors": str(scratch / "words.bin"), "steps": steps, "split": "all"}
    settings = EmbeddingSettings(**EMBEDDING_PRESETS["paper"] | values)
    with narravid.Corpus.open(corpus) as opened:
        course = EmbeddingCourse(opened, settings, None)
        plain = Plain(course.network)
        ours = np.array(list(our_steps(course, settings)))
        schedule = Schedule(settings, course.video_ids)
        theirs = np.array(list(plain_steps(plain, course, schedule, scratch, vectors)))
    # The first step also sets up the optimiser.
    own, other = (2048 / side[1:, 1].mean() for side in (ours, theirs))
    print("| Work | Plain | narravid | Ratio |\n|---|---|---|---|")
    print(f"| Joint embedding, pairs a second | {other:,.0f} | {own:,.0f} | {own / other:.1f}× |\n")
    for name, side in {"plain": theirs, "narravid": ours}.items():
        print(f"Losses, {name}:", *(f"{loss:.4f}" for loss in side[:, 0]))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(int(sys.argv[1]) if sys.argv[1:] else 6, Path(folder))
