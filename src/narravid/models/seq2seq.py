"""A text-to-text model such as T5, run by CTranslate2."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain

import numpy as np

from narravid.models.checkpoints import find_checkpoint
from narravid.models.hardware import Hardware, ctranslate2_hardware, ctranslate2_type
from narravid.models.runtime import loading
from narravid.vectors import Vectors
from narravid.workers import thread_count

MAX_INPUT_TOKENS = 512
MAX_OUTPUT_TOKENS = 32


@dataclass(frozen=True, slots=True)
class Marker:
    """A token that was added to a model's vocabulary, such as <hl>. No text turns into one."""

    token: str


Prompt = str | tuple[str | Marker, ...]


class TextToText:
    def __init__(self, name: str, hardware: Hardware) -> None:
        import ctranslate2

        hardware = ctranslate2_hardware(hardware)
        if hardware.precision == "fp16":  # T5's activations overflow it
            hardware = replace(hardware, precision="fp32")
        with loading(find_checkpoint(name), "generator", hardware) as model:
            self._tokenizer = model.tokenizer()
            self._translator = ctranslate2.Translator(
                str(model.folder / "ctranslate2"),
                device=hardware.device,
                compute_type=ctranslate2_type(hardware),
                # Whole batches side by side use cores better than one batch split among them.
                inter_threads=thread_count() if hardware.device == "cpu" else 1,
                intra_threads=1,
            )
        self.name = name
        self._host, self._floats = ctranslate2.Device.cpu, ctranslate2.DataType.float32
        self._markers = {t.content for t in self._tokenizer.get_added_tokens_decoder().values()}
        *self._opening, self._closing = self._tokenizer.encode("").tokens
        self._batch_size = 16 if hardware.device == "cpu" else 128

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
        results = self._translator.translate_batch(
            list(map(self._input, prompts)),
            beam_size=1,
            max_decoding_length=1,
            return_logits_vocab=True,
            max_batch_size=self._batch_size,
        )
        logits = (result.logits[0][0].to_device(self._host).to(self._floats) for result in results)
        return np.stack([np.array(own).ravel() for own in logits])

    def token_ids(self, text: str) -> list[int]:
        return [self._tokenizer.token_to_id(token) or 0 for token in self._tokens(text)]

    def _search(
        self, prompts: Sequence[Prompt], beams: int, banned: Sequence[str] = ()
    ) -> list[list[list[str]]]:
        results = self._translator.translate_batch(
            list(map(self._input, prompts)),
            beam_size=beams,
            num_hypotheses=beams,
            suppress_sequences=list(map(self._tokens, banned)),
            max_decoding_length=MAX_OUTPUT_TOKENS,
            max_batch_size=self._batch_size,
        )
        return [result.hypotheses for result in results]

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


text_to_text = cache(TextToText)
