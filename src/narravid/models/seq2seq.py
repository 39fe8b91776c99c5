"""A text-to-text model such as T5, run by CTranslate2."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from narravid.models.checkpoints import find_checkpoint
from narravid.models.hardware import Hardware, ctranslate2_hardware, ctranslate2_type
from narravid.models.runtime import loading
from narravid.workers import thread_count

MAX_INPUT_TOKENS = 512
MAX_OUTPUT_TOKENS = 32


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
        self._tokenizer.enable_truncation(MAX_INPUT_TOKENS)
        self._batch_size = 16 if hardware.device == "cpu" else 128

    def generate(
        self, prompts: Sequence[str], *, beams: int, banned: Sequence[str] = ()
    ) -> list[list[str]]:
        """The text of every beam for each prompt, likeliest first, without the `banned` words."""
        results = self._translator.translate_batch(
            [encoding.tokens for encoding in self._tokenizer.encode_batch(list(prompts))],
            beam_size=beams,
            num_hypotheses=beams,
            suppress_sequences=[
                self._tokenizer.encode(word, add_special_tokens=False).tokens for word in banned
            ],
            max_decoding_length=MAX_OUTPUT_TOKENS,
            max_batch_size=self._batch_size,
        )
        return [list(map(self._text, result.hypotheses)) for result in results]

    def _text(self, tokens: list[str]) -> str:
        ids = [self._tokenizer.token_to_id(token) or 0 for token in tokens]
        return self._tokenizer.decode(ids).strip()


text_to_text = cache(TextToText)
