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
                intra_threads=thread_count(),
            )
        self._tokenizer.enable_truncation(MAX_INPUT_TOKENS)

    def generate(self, prompts: Sequence[str], *, beams: int) -> list[str]:
        results = self._translator.translate_batch(
            [encoding.tokens for encoding in self._tokenizer.encode_batch(list(prompts))],
            beam_size=beams,
            max_decoding_length=MAX_OUTPUT_TOKENS,
            max_batch_size=64,
        )
        ids = [list(map(self._tokenizer.token_to_id, result.hypotheses[0])) for result in results]
        return [text.strip() for text in self._tokenizer.decode_batch(ids)]


text_to_text = cache(TextToText)
