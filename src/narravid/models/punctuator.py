"""Which mark follows each word of unpunctuated text."""

import re
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

import numpy as np
from tokenizers import Encoding, Tokenizer

from narravid.digests import digest, file_digest
from narravid.errors import ModelError
from narravid.models.batches import per_token
from narravid.models.checkpoints import find_checkpoint
from narravid.models.hardware import Hardware
from narravid.models.runtime import loading
from narravid.vectors import Vectors, softmax
from narravid.workers import loaded_once

MARKS = ("", ",", ".", "?")
BACKBONE = "FacebookAI/roberta-base"
HEAD_WEIGHTS = Path(__file__).with_name("punctuation_head.safetensors")

# Each window judges its middle words only, so that every word has context on both sides.
WINDOW_WORDS = 100
CONTEXT_WORDS = 20
_MAX_TOKENS = 510

_LABELS = {
    "?": re.compile(r"[?？؟]|QUESTION", re.I),
    ".": re.compile(r"[.!。！]|PERIOD|FULL.?STOP|EXCLAM", re.I),
    ",": re.compile(r"[,，،]|COMMA", re.I),
}
_CLITIC = re.compile(r"'(s|m|d|re|ve|ll)|n't", re.I)


class Punctuator:
    """Our English model, or any token classifier whose labels name punctuation marks."""

    def __init__(self, name: str | None, hardware: Hardware) -> None:
        role = "classifier" if name else "punctuator"
        variant = "" if name else digest(file_digest(HEAD_WEIGHTS))
        with loading(find_checkpoint(name or BACKBONE), role, hardware, variant) as model:
            facts = model.facts()
            self._tokenizer = model.tokenizer()
            self._network = model.network(role)
        self._tokenizer.enable_truncation(_MAX_TOKENS)
        self._pad_id: int = facts["pad_id"]
        self._batch_size = 4 if hardware.device == "cpu" else 128
        marks = [_mark_of(label) for label in facts.get("labels", MARKS)]
        if "." not in marks:
            raise ModelError(f"{name} is no punctuator: none of its labels means a full stop")
        self._label_to_mark = np.array([[a == b for b in MARKS] for a in marks], dtype=np.float32)

    def predict(self, words: Sequence[str]) -> Vectors:
        """(words, 4) probabilities that each of `MARKS` follows the word."""
        firsts = range(0, len(words), WINDOW_WORDS)
        windows = [
            range(
                max(0, first - CONTEXT_WORDS), min(len(words), first + WINDOW_WORDS + CONTEXT_WORDS)
            )
            for first in firsts
        ]
        encoded = [encode_words(self._tokenizer, words[w.start : w.stop]) for w in windows]
        logits = per_token(
            self._network,
            [encoding for encoding, _ in encoded],
            pad_id=self._pad_id,
            batch_size=self._batch_size,
        )
        result = np.zeros((len(words), len(MARKS)), dtype=np.float32)
        result[:, 0] = 1
        for first, window, (_, owners), scores in zip(
            firsts, windows, encoded, logits, strict=True
        ):
            for owner, marks in zip(owners, softmax(scores) @ self._label_to_mark, strict=True):
                if owner is None or not first <= (word := window[owner]) < first + WINDOW_WORDS:
                    continue
                # Models differ in which token of a word carries its label: take the surest.
                if marks[0] < result[word, 0]:
                    result[word] = marks
        return result


def encode_words(tokenizer: Tokenizer, words: Sequence[str]) -> tuple[Encoding, list[int | None]]:
    """Tokenize words as running lower-case text, and say which word each token belongs to."""
    pieces = [("" if _CLITIC.fullmatch(word) else " ") + word.lower() for word in words]
    ends = np.array(list(accumulate(map(len, pieces))))
    encoding = tokenizer.encode("".join(pieces))
    owners = np.searchsorted(ends, [end for _, end in encoding.offsets])
    specials = encoding.special_tokens_mask
    return encoding, [None if s else int(o) for o, s in zip(owners, specials, strict=True)]


def _mark_of(label: str) -> str:
    return next((mark for mark, pattern in _LABELS.items() if pattern.search(label)), "")


punctuator = loaded_once(Punctuator)
