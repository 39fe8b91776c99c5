"""Time a training step of Just Ask's VQA-T beside a plain one in fp32, padded to fixed lengths.

    python benchmarks/vqa_speed.py DATA [QUESTIONS]

DATA holds `msvd_qa/train_qa.json` for the texts, and `msrvtt/siglip2/` for the rows. Both ways
start from the same weights, and learn from the same batch. Nothing else should run meanwhile.
"""

import json
import sys
import time
from copy import deepcopy
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import torch
import transformers
from torch import nn
from torch.nn.functional import cross_entropy, gelu

from narravid.configuration import checked
from narravid.models.saved import Features
from narravid.models.vqa.design import ANSWER_TOKENS, Design, Sizes
from narravid.models.vqa.loading import Blueprint
from narravid.models.vqa.text import describe_text_model
from narravid.query.answering.trained import TrainedAnswerer
from narravid.records import Stream
from narravid.training.loop import Trainer
from narravid.training.settings import TrainingOptions
from narravid.training.vqa_batches import Batch, batch_loss, contrastive_columns, with_masks
from narravid.training.vqa_settings import VQA_PRESETS, VqaSettings

SETTINGS = checked(VqaSettings, VQA_PRESETS["paper"])
SLOTS = 20
STEPS = 2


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
        tokens = position.dropout(position.LayerNorm(tokens))
        mask = torch.cat([word_mask, row_mask], dim=1)
        return self.mmt(inputs_embeds=tokens, attention_mask=mask).last_hidden_state

    def forward(self, ids, masked_ids, labels, rows, row_mask, answer_ids, targets):
        parts = self.parts
        questions = parts.vqproj(self.fused(ids, ids > 0, rows, row_mask)[:, 0])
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


def batches(data, count, answerer):
    """The same questions, masks and answers in our form and in the plain one."""
    random, speller = np.random.default_rng(0), answerer.network.speller
    asked = random.choice(json.loads((data / "msvd_qa" / "train_qa.json").read_text()), count)
    files = sorted((data / "msrvtt" / "siglip2").glob("*.npy"))[:count]
    prompts = answerer.prompts([own["question"] for own in asked], list(map(np.load, files)))
    columns = contrastive_columns([own["answer"] for own in asked], speller, merges=True)
    masked, hidden = [], []
    masked_ids, labels = (
        padded([p.tokens for p in prompts], SLOTS),
        torch.full((count, SLOTS), -100),
    )
    for row, prompt in enumerate(prompts):
        copies, words = with_masks([prompt], speller, SETTINGS.mask_probability, random)
        masked, hidden = masked + copies, hidden + words
        for copy in copies:
            masked_ids[row, : len(copy.tokens)] = torch.tensor(copy.tokens)
            labels[row, copy.places] = torch.tensor(words)
    rows = padded([prompt.rows for prompt in prompts], SLOTS)
    return Batch(prompts, columns, masked, hidden), (
        padded([prompt.tokens for prompt in prompts], SLOTS),
        masked_ids,
        labels,
        rows,
        rows.any(dim=-1),
        padded(speller.spell(columns.answers, ANSWER_TOKENS), ANSWER_TOKENS),
        columns.targets.argmax(dim=1),
    )


def timed(step):
    """Seconds of the processor and of the clock for a step, after one to warm up."""
    step()
    before = np.array([time.process_time(), time.perf_counter()])
    for _ in range(STEPS):
        step()
    return (np.array([time.process_time(), time.perf_counter()]) - before) / STEPS


def main(data, count=64):
    torch.manual_seed(0)
    text = describe_text_model(SETTINGS.text_model, is_frozen=False)
    blueprint = Blueprint([Features("rows", "", 768)], Design(text, Sizes(512, 2048, 2, 8)))
    answerer = TrainedAnswerer([Stream("rows", "")], blueprint)
    network, plain = answerer.network, Plain(answerer.network).eval()
    batch, tensors = batches(Path(data), int(count), answerer)
    words, rows = np.mean([(len(p.tokens), len(p.rows)) for p in batch.prompts], axis=0)
    print(f"{count} questions of {words:.1f} tokens and {rows:.1f} rows")

    with torch.no_grad():
        expected, found = plain(*tensors).item(), batch_loss(network, batch).item()
        with torch.autocast("cpu", torch.bfloat16):
            rounded = batch_loss(network, batch).item()
    print(f"Loss without dropout: plain {expected:.4f}, ours {found:.4f}, in bf16 {rounded:.4f}")
    if abs(found - expected) > 1e-3:
        sys.exit("The losses differ")

    optimiser = torch.optim.Adam(plain.parameters(), SETTINGS.learning_rate)

    def plain_step():
        optimiser.zero_grad()
        plain.train()(*tensors).backward()
        nn.utils.clip_grad_norm_(plain.parameters(), SETTINGS.max_gradient_norm)
        optimiser.step()

    loss = partial(batch_loss, network)
    course = SimpleNamespace(network=network, video_ids=["video"], metric="", loss=loss)
    trainer = Trainer(course, SETTINGS, TrainingOptions(device="cpu"))
    slow, fast = timed(plain_step), timed(partial(trainer.step, 0, batch))
    for name, theirs, ours in zip(("Processor", "Clock"), slow, fast, strict=True):
        print(f"{name}: plain {theirs:.2f} s, ours {ours:.2f} s, {theirs / ours:.1f} times as fast")


if __name__ == "__main__":
    main(*sys.argv[1:])
