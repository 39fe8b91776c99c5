"""A text-to-text model such as T5."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from narravid.models.checkpoints import find_checkpoint
from narravid.models.hardware import Hardware
from narravid.models.runtime import PreparedModel, loading
from narravid.models.writers import Writer
from narravid.vectors import Vectors
from narravid.workers import loaded_once

MAX_INPUT_TOKENS = 512


@dataclass(frozen=True, slots=True)
class Marker:
    """A token that was added to a model's vocabulary, such as <hl>. No text turns into one."""

    token: str


Prompt = str | tuple[str | Marker, ...]


class TextToText:
    def __init__(self, name: str, hardware: Hardware) -> None:
        with loading(find_checkpoint(name), "generator", hardware) as model:
            self._tokenizer = model.tokenizer()
            self._writer = _writer(model)
        self.name = name
        self._markers = {t.content for t in self._tokenizer.get_added_tokens_decoder().values()}
        *self._opening, self._closing = self._tokenizer.encode("").tokens

    def knows(self, marker: Marker) -> bool:
        return self._tokenizer.token_to_id(marker.token) is not None

    def generate(
        self, prompts: Sequence[Prompt], *, beams: int, banned: Sequence[str] = ()
    ) -> list[list[str]]:
        """The text of every beam for each prompt, likeliest first, without the `banned` words."""
        return [list(map(self._text, found)) for found in self._search(prompts, beams, banned)]

    def generate_items(self, prompts: Sequence[Prompt], *, ended_by: Marker) -> list[list[str]]:
        """The items of each prompt's greedy output. One that lacks its end marker was cut off."""
        return [list(self._items(best, ended_by)) for (best,) in self._search(prompts, beams=1)]

    def openings(self, prompts: Sequence[Prompt]) -> Vectors:
        """The logit of each token as the first of each prompt's output, (prompts, tokens)."""
        return self._writer.openings(list(map(self._input, prompts)))

    def token_ids(self, text: str) -> list[int]:
        return [self._tokenizer.token_to_id(token) or 0 for token in self._tokens(text)]

    def _search(
        self, prompts: Sequence[Prompt], beams: int, banned: Sequence[str] = ()
    ) -> list[list[list[str]]]:
        inputs = list(map(self._input, prompts))
        return self._writer.search(inputs, beams, list(map(self._tokens, banned)))

    def _input(self, prompt: Prompt) -> list[str]:
        parts = [prompt] if isinstance(prompt, str) else prompt
        tokens = [*self._opening, *chain.from_iterable(map(self._tokens, parts))]
        return [*tokens[: MAX_INPUT_TOKENS - 1], self._closing]

    def _tokens(self, part: str | Marker) -> list[str]:
        if isinstance(part, Marker):
            return [part.token]
        tokens: list[str] = []
        for token in self._tokenizer.encode(part, add_special_tokens=False).tokens:
            # The tokenizer finds markers in text too. There they are spelled out instead.
            tokens += list(token.strip()) if token.strip() in self._markers else [token]
        return tokens

    def _items(self, tokens: list[str], ended_by: Marker) -> Iterator[str]:
        start = 0
        for end, token in enumerate(tokens):
            if token == ended_by.token:
                yield self._text(tokens[start:end])
                start = end + 1

    def _text(self, tokens: list[str]) -> str:
        ids = [self._tokenizer.token_to_id(t) or 0 for t in tokens if t not in self._markers]
        return self._tokenizer.decode(ids).strip()


def _writer(model: PreparedModel) -> Writer:
    if model.hardware.precision == "int8":
        from narravid.models.writers.int8 import Int8Writer

        return Int8Writer(model)
    from narravid.models.writers.pytorch import TorchWriter

    return TorchWriter(model)


text_to_text = loaded_once(TextToText)
