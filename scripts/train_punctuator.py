"""Train the head that ships as the default punctuator. docs/punctuator.md is its card.

    python scripts/train_punctuator.py iwslt_train.tsv

The file has one word a line, a tab, and the mark after it: O, COMMA, PERIOD or QUESTION.
Its last tenth is held out to choose the epoch.
"""

import sys
from pathlib import Path

import torch
from safetensors.torch import save_file
from tokenizers import Tokenizer
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence

from narravid.models.checkpoints import find_checkpoint
from narravid.models.parts import PunctuationHead, punctuation_backbone
from narravid.models.punctuator import (
    BACKBONE,
    CONTEXT_WORDS,
    HEAD_WEIGHTS,
    WINDOW_WORDS,
    encode_words,
)

LABELS = {"O": 0, "COMMA": 1, "PERIOD": 2, "QUESTION": 3}
IGNORED = -100
EPOCHS = 8
BATCH = 16


def read_words(path):
    rows = [line.split("\t") for line in path.read_text(encoding="utf-8").splitlines()]
    return [(word, LABELS[label]) for word, label in rows if word]


@torch.no_grad()
def examples(rows):
    """The backbone's states for each window, and each word's label on its last token."""
    folder = find_checkpoint(BACKBONE).folder()
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    backbone = punctuation_backbone(folder).bfloat16()
    size = WINDOW_WORDS + 2 * CONTEXT_WORDS
    for first in range(0, len(rows), size):
        words, labels = zip(*rows[first : first + size], strict=True)
        encoding, owners = encode_words(tokenizer, words)
        targets = [
            IGNORED if owner is None else labels[owner] if owner != following else 0
            for owner, following in zip(owners, [*owners[1:], None], strict=True)
        ]
        yield backbone(torch.tensor([encoding.ids])).last_hidden_state[0], torch.tensor(targets)


def run(head, batch):
    states, targets = zip(*batch, strict=True)
    with torch.autocast("cpu"):
        logits = head(pad_sequence(states, batch_first=True)).flatten(0, 1).float()
    return logits, pad_sequence(targets, batch_first=True, padding_value=IGNORED).flatten()


@torch.no_grad()
def sentence_end_f1(head, held_out, threshold):
    logits, targets = run(head.eval(), held_out)
    predicted = (logits.softmax(-1)[:, 2:].sum(-1) > threshold) & (targets != IGNORED)
    actual = targets >= 2
    return float(2 * (predicted & actual).sum() / (predicted.sum() + actual.sum()))


def main(path):
    torch.manual_seed(0)
    windows = list(examples(read_words(path)))
    training, held_out = windows[: -len(windows) // 10], windows[-len(windows) // 10 :]
    head = PunctuationHead(dropout=0.15)
    optimizer = torch.optim.AdamW(head.parameters(), weight_decay=0.1)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, 2e-3, total_steps=EPOCHS * -(-len(training) // BATCH), pct_start=0.1
    )
    best = 0.0
    for epoch in range(1, EPOCHS + 1):
        for indices in torch.randperm(len(training)).split(BATCH):
            loss = cross_entropy(*run(head.train(), [training[index] for index in indices]))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            schedule.step()
        scores = {t: round(sentence_end_f1(head, held_out, t), 3) for t in (0.3, 0.4, 0.5)}
        print(f"epoch {epoch}: held-out F1 by threshold {scores}", flush=True)
        if max(scores.values()) > best:
            best = max(scores.values())
            save_file({name: w.half() for name, w in head.state_dict().items()}, HEAD_WEIGHTS)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
