"""Time a training step of Just Ask's VQA-T beside a plain one in fp32, padded to fixed lengths.

    python benchmarks/vqa_speed.py DATA [--questions N] [--device cuda] [--steps N] [--check]

DATA holds `msvd_qa/train_qa.json` for the texts, and `msrvtt/siglip2/` for the rows. Both ways
start from the same weights. The plain one has its batch at hand, and ours reads each from a corpus.
`--check` compares one batch's gradients with the CPU's. Nothing else should run meanwhile.
"""

import argparse
import json
import pickle
import sys
import tempfile
from copy import deepcopy
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import torch
import transformers
from torch import nn
from torch.nn.functional import cross_entropy, gelu
from training_tools import check_against_cpu, new_trainer, timed

import narravid
from narravid.configuration import checked
from narravid.models.vqa.design import ANSWER_TOKENS
from narravid.settings import DISTILBERT
from narravid.training.settings import TrainingOptions
from narravid.training.team import Team
from narravid.training.vqa import vqa_course
from narravid.training.vqa_settings import VQA_PRESETS, VqaSettings

PAPER = checked(VqaSettings, VQA_PRESETS["paper"])
SLOTS = 20


class Unchanged(nn.Module):
    def forward(self, ids, vectors, positions):
        return vectors


class Plain(nn.Module):
    """transformers' own layers, as the authors use them. It too encodes distinct answers only."""

    def __init__(self, ours):
        super().__init__()
        self.questions = distilbert(ours.design.text.sizes, ours.question_encoder.state_dict())
        self.answers = distilbert(ours.design.text.sizes, ours.answer_encoder.state_dict())
        self.mmt = distilbert(ours.design.fusion, {})
        self.mmt.embeddings = Unchanged()
        self.mmt.transformer.load_state_dict(ours.fusion.mmt.state_dict())
        self.dropout = nn.Dropout(ours.design.dropout)
        self.linear_text = deepcopy(ours.linear_text)
        self.parts = nn.ModuleDict(
            {name: deepcopy(part) for name, part in ours.fusion.named_children() if name != "mmt"}
        )

    def fused(self, ids, word_mask, rows, row_mask):
        parts, position = self.parts, self.parts.position
        words = self.questions(ids, word_mask).last_hidden_state
        words = parts.norm_question(gelu(parts.linear_question(words)))
        tokens = torch.cat([words, parts.norm_video(gelu(parts.linear_video(rows)))], dim=1)
        modalities = position.modality_embedding.weight.repeat_interleave(SLOTS, dim=0)
        tokens = tokens + position.position_embeddings.weight + modalities
        tokens = self.dropout(position.LayerNorm(tokens))
        mask = torch.cat([word_mask, row_mask], dim=1)
        return self.mmt(inputs_embeds=tokens, attention_mask=mask).last_hidden_state

    def forward(self, ids, masked_ids, labels, rows, row_mask, answer_ids, targets):
        parts = self.parts
        questions = parts.vqproj(self.dropout(self.fused(ids, ids > 0, rows, row_mask)[:, 0]))
        answers = self.linear_text(self.answers(answer_ids, answer_ids > 0).last_hidden_state[:, 0])
        states = self.fused(masked_ids, ids > 0, rows, row_mask)[:, :SLOTS]
        words = parts.vocab_projector(parts.vocab_norm(gelu(parts.vocab_transform(states))))
        guessing = cross_entropy(words.flatten(0, 1), labels.flatten())
        return cross_entropy(questions @ answers.T, targets) + guessing


def distilbert(sizes, state):
    config = transformers.DistilBertConfig(
        dim=sizes.width, hidden_dim=sizes.hidden, n_layers=sizes.layers, n_heads=sizes.heads
    )
    model = transformers.DistilBertModel(config)
    model.load_state_dict(state, strict=bool(state))
    return model


def padded(sequences, length):
    arrays = [np.asarray(own) for own in sequences]
    shape = len(arrays), length, *arrays[0].shape[1:]
    result = np.zeros(shape, np.float32 if arrays[0].ndim > 1 else np.int64)
    for row, own in zip(result, arrays, strict=True):
        row[: len(own)] = own
    return torch.from_numpy(result)


def make_corpus(data, scratch, videos):
    """A video is a run of real clips, with a real question about each."""
    random, triplets = np.random.default_rng(0), {}
    questions = json.loads((data / "msvd_qa" / "train_qa.json").read_text())
    clips = list(map(np.load, sorted((data / "msrvtt" / "siglip2").glob("*.npy"))))
    (scratch / "rows").mkdir()
    for id in (f"video{number:06}" for number in range(videos)):
        shown = [clips[n] for n in random.choice(len(clips), PAPER.pairs_per_video)]
        asked = [questions[n] for n in random.choice(len(questions), len(shown))]
        cuts = np.cumsum([0.0, *map(len, shown)])
        triplets[id] = {"start": cuts[:-1].tolist(), "end": (cuts[1:] - 0.5).tolist()}
        triplets[id] |= {key: [own[key] for own in asked] for key in ("question", "answer")}
        np.save(scratch / "rows" / id, np.concatenate(shown))
    (scratch / "howtovqa.pkl").write_bytes(pickle.dumps(triplets))
    corpus = scratch / "corpus"
    narravid.import_(corpus, "howtovqa", scratch / "howtovqa.pkl", progress=False)
    narravid.import_(corpus, "features", scratch / "rows", encoder="rows", rate=1, progress=False)
    return corpus


def plain_batch(share, speller):
    """The same questions, masks and answers."""
    ids = padded([prompt.tokens for prompt in share.prompts], SLOTS)
    masked_ids, labels = ids.clone(), torch.full_like(ids, -100)
    row_of = {id(prompt.rows): row for row, prompt in enumerate(share.prompts)}
    for copy, words in share.masked:
        masked_ids[row_of[id(copy.rows)], : len(copy.tokens)] = torch.tensor(copy.tokens)
        labels[row_of[id(copy.rows)], copy.places] = torch.tensor(words)
    rows = padded([prompt.rows for prompt in share.prompts], SLOTS)
    answers = padded(speller.spell(share.answers, ANSWER_TOKENS), ANSWER_TOKENS)
    targets = torch.from_numpy(share.columns.targets)
    return ids, masked_ids, labels, rows, rows.any(dim=-1), answers, targets


def plain_steps(plain, tensors):
    optimiser = torch.optim.Adam(plain.parameters(), PAPER.learning_rate)
    while True:
        optimiser.zero_grad()
        plain.train()(*tensors).backward()
        nn.utils.clip_grad_norm_(plain.parameters(), PAPER.max_gradient_norm)
        yield optimiser.step()


def time_plain(corpus, settings, options, steps):
    course, trainer = new_trainer(partial(vqa_course, corpus, settings, None), settings, options)
    share = trainer.loader.share(0, trainer.schedule.videos(0))
    share = course.confer(share, Team(course.network.device), trainer.schedule.random(0))
    words, rows = np.mean([(len(p.tokens), len(p.rows)) for p in share.prompts], axis=0)
    print(f"{len(share.prompts)} questions of {words:.1f} tokens and {rows:.1f} rows")
    plain = Plain(course.network).to(options.device).eval()
    tensors = [own.to(options.device) for own in plain_batch(share, course.network.speller)]
    with torch.no_grad():
        expected, found = plain(*tensors), course.loss(share, course.embed(share, 1), 1)
    print(f"Loss without dropout: plain {expected:.4f}, ours {found:.4f}")
    if abs(found - expected) > 1e-3:
        sys.exit("The losses differ")
    return timed(plain_steps(plain, tensors), min(steps, 3))[0]


def time_ours(corpus, settings, options, steps):
    _, trainer = new_trainer(partial(vqa_course, corpus, settings, None), settings, options)
    return timed(trainer.steps(range(settings.steps)), steps, warm_up=1 + steps // 4)[0]


def main(scratch, data, questions, device, steps, check, text_model):
    videos = max(1, questions // PAPER.pairs_per_video)
    shared = {"text_model": text_model, "steps": 10**6, "split": "all"}
    paper, default = replace(PAPER, videos_per_batch=videos, **shared), VqaSettings(**shared)
    options = TrainingOptions(device=device, cache_gb=0)
    with narravid.Corpus.open(make_corpus(data, scratch, 2 * videos + 40)) as corpus:
        slow, fast = (run(corpus, paper, options, steps) for run in (time_plain, time_ours))
        print(f"A step: plain {slow:.3f} s, ours {fast:.3f} s, {slow / fast:.1f} times as fast")
        seconds = time_ours(corpus, default, options, steps)
        print(f"A step of the default network, on 256 questions: {seconds:.3f} s")
        for settings in (replace(paper, videos_per_batch=16), default) if check else ():
            check_against_cpu(partial(vqa_course, corpus, settings, None), settings, options)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--questions", type=int, default=64, help="The paper's batch has 4096.")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--steps", type=int, default=2)
    parser.add_argument("--check", action="store_true")
    parser.add_argument("--text-model", default=DISTILBERT)
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder), **vars(parser.parse_args()))
