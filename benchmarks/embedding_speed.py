"""Time the paper's training, 4096 wide with 32 videos of 64 pairs, beside a plain implementation.

    python benchmarks/embedding_speed.py [--device cuda] [--steps N] [--check]

The data is made up, in HowTo100M's shape. Both sides start from the same weights and draw the same
pairs, so their losses must agree. The default heads are timed too, with the texts' vectors in the
cache. `--check` compares one batch's gradients with the CPU's. Nothing else should run meanwhile.
"""

import argparse
import json
import tempfile
from copy import deepcopy
from dataclasses import replace
from functools import partial
from itertools import repeat
from pathlib import Path

import numpy as np
import torch
from torch import nn
from torch.nn.functional import relu
from training_tools import check_against_cpu, new_trainer, timed, without_text_encoder

import narravid
from narravid.models.words import content_words
from narravid.training.embedding import EmbeddingCourse
from narravid.training.pair_batches import pairing_weights
from narravid.training.pairs import pairs_of
from narravid.training.settings import EMBEDDING_PRESETS, EmbeddingSettings, TrainingOptions
from narravid.vectors import unit

VIDEOS, LINES, SECONDS, VOCABULARY = 220, 110, 390, 20_000
RATES = {"resnet152": 1.0, "resnext101": 1.5}
PLAIN_STEPS = 6


def make_corpus(scratch):
    """A line has about four words, by Zipf's law, and its rows lean towards their vectors."""
    random = np.random.default_rng(0)
    vectors = random.normal(0, 0.15, (VOCABULARY, 300)).astype(np.float32)
    entries = (b"w%d " % number + vector.tobytes() for number, vector in enumerate(vectors))
    (scratch / "words.bin").write_bytes(b"%d 300\n" % VOCABULARY + b"\n".join(entries))
    odds = 1 / np.arange(10, VOCABULARY + 10)
    looks = random.normal(0, 1, (300, 2048)).astype(np.float32)
    captions = {}
    for video in range(VIDEOS):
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
    (scratch / "frames").mkdir()
    for video in captions:
        rows = np.load(scratch / "resnet152" / f"{video}.npy")[:, :768]
        np.save(scratch / "frames" / video, unit(rows).astype(np.float16))
    encoder = narravid.Settings().encoder
    narravid.import_(
        corpus, "features", scratch / "frames", encoder=encoder, rate=1, progress=False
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


def our_draws(corpus, trainer, settings, count):
    """Each step's pairs, and the weights of its negatives."""
    for step in range(count):
        ids, drawn = trainer.schedule.videos(step), []
        pairs = pairs_of(corpus, ids, settings, dict.fromkeys(ids))
        for number, id in enumerate(ids):
            order = trainer.schedule.random(step, number).permutation(len(pairs[id]))
            own = sorted(pairs[id])
            drawn += [(id, own[n]) for n in sorted(order[: settings.pairs_per_video])]
        yield drawn, pairing_weights(trainer.loader.share(step, ids).facts, settings)


def plain_steps(network, batches, schedule):
    optimiser = torch.optim.Adam(network.parameters())
    for step, (inputs, weights) in enumerate(batches):
        scores = network(*(tensor.to(weights.device) for tensor in inputs))
        own = scores.diagonal()
        hinges = relu(0.1 + scores - own[:, None]) + relu(0.1 + scores - own[None, :])
        loss = (weights * hinges).mean()
        optimiser.zero_grad()
        loss.backward()
        optimiser.param_groups[0]["lr"] = schedule.rate(step)
        optimiser.step()
        yield loss.item()


def report(name, settings, seconds):
    pairs = settings.videos_per_batch * settings.pairs_per_video
    print(f"| {name} | {1000 * seconds:,.1f} | {pairs / seconds:,.0f} |", flush=True)


def time_ours(name, corpus, settings, options, steps):
    """Returns the first losses. A GPU first goes through the videos, and so has them in memory."""
    warm_up = 1 if options.device == "cpu" else steps
    _, trainer = new_trainer(partial(EmbeddingCourse, corpus, settings, None), settings, options)
    taken = trainer.steps(range(settings.steps))
    seconds, losses = timed(taken, steps, warm_up=warm_up)
    taken.close()
    report(name, settings, seconds)
    return [loss.item() for loss in losses[:PLAIN_STEPS]]


def time_plain(corpus, settings, options, scratch, vectors):
    make = partial(EmbeddingCourse, corpus, settings, None)
    course, trainer = new_trainer(make, settings, options)
    draws = list(our_draws(corpus, trainer, settings, PLAIN_STEPS))
    batches = ((plain_batch(drawn, scratch, vectors), weights) for drawn, weights in draws)
    steps = plain_steps(Plain(course.network), batches, trainer.schedule)
    seconds, losses = timed(steps, PLAIN_STEPS - 1)
    report("Plain fp32, from the disk", settings, seconds)
    if options.device != "cpu":
        inputs = [own.to(options.device) for own in plain_batch(draws[0][0], scratch, vectors)]
        batches = repeat((inputs, draws[0][1]))
        seconds, _ = timed(plain_steps(Plain(course.network), batches, trainer.schedule), 20)
        report("Plain fp32, one batch that is on the device", settings, seconds)
    return losses


def main(scratch, device, steps, check):
    folder, vectors = make_corpus(scratch)
    without_text_encoder(scratch)
    shared = {"steps": 10**6, "split": "all"}
    words = {"word_vectors": str(scratch / "words.bin")}
    paper = EmbeddingSettings(**EMBEDDING_PRESETS["paper"] | shared | words)
    heads = EmbeddingSettings(**shared, pairs="all")
    options = TrainingOptions(device=device, cache_gb=1)
    from_disk, few = replace(options, cache_gb=0), min(steps, 20)
    with narravid.Corpus.open(folder) as corpus:
        print("| Training | ms a step | Pairs a second |\n|---|---|---|")
        plain = time_plain(corpus, paper, options, scratch, vectors)
        ours = time_ours("The paper's, from the disk", corpus, paper, from_disk, few)
        if device != "cpu":
            time_ours("The paper's, from memory", corpus, paper, options, steps)
        time_ours("Heads, from the disk", corpus, heads, from_disk, few)
        time_ours("Heads, from memory", corpus, heads, options, steps)
        for name, losses in {"plain": plain, "narravid": ours}.items():
            print(f"Losses, {name}:", *(f"{loss:.4f}" for loss in losses))
        for settings in (paper, heads) if check else ():
            check_against_cpu(partial(EmbeddingCourse, corpus, settings, None), settings, options)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--steps", type=int, default=PLAIN_STEPS - 1, help="A GPU needs hundreds.")
    parser.add_argument("--check", action="store_true")
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), **vars(parser.parse_args()))
