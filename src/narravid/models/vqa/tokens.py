"""Texts as DistilBERT's token ids, and masking some of those."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

from narravid.errors import ModelError
from narravid.models.checkpoints import Checkpoint

Tokens = tuple[int, ...]


class Masked(NamedTuple):
    """A copy of a text in which the words at `places` are to be guessed."""

    tokens: Tokens
    places: list[int]
    hidden: list[int]


class Speller:
    """Limits count the opening and the closing token."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        path = checkpoint.folder() / "tokenizer.json"
        try:
            self._tokenizer = Tokenizer.from_file(str(path))
        except Exception as error:  # the library raises nothing narrower
            raise ModelError(f"{checkpoint.name} has no usable {path.name}") from error
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True
        ids = map(self._tokenizer.token_to_id, ("[CLS]", "[SEP]", "[MASK]"))
        if len(marks := [id for id in ids if id is not None]) < 3:
            raise ModelError(f"{checkpoint.name} does not have DistilBERT's special tokens")
        self._opening, self._closing, self._mask = marks

    def spell(self, texts: Sequence[str], limit: int) -> list[Tokens]:
        found = {
            text: self._tokenizer.encode(text, add_special_tokens=False).ids[: limit - 2]
            for text in set(texts)
        }
        return [(self._opening, *found[text], self._closing) for text in texts]

    def masked(self, tokens: Tokens, probability: float, random: np.random.Generator) -> Masked:
        """BERT's rule: of the chosen words 80% are masked, 10% replaced and 10% left."""
        places = (np.flatnonzero(random.random(len(tokens) - 2) < probability) + 1).tolist()
        copy = list(tokens)
        for place in places:
            if (fate := random.random()) < 0.8:
                copy[place] = self._mask
            elif fate < 0.9:
                copy[place] = int(random.integers(self._tokenizer.get_vocab_size()))
        return Masked(tuple(copy), places, [tokens[place] for place in places])


def with_answer(question: Tokens, answer: Tokens, limit: int) -> Tokens:
    """Both as one text. If that is too long, the question gives way."""
    return question[:-1][: max(1, limit - len(answer) + 1)] + answer[1:][-(limit - 1) :]


speller = cache(Speller)
