"""A text-to-text model in int8 on the CPU, by CTranslate2."""

from functools import partial

import ctranslate2
import numpy as np

from narravid.models.runtime import PreparedModel
from narravid.models.writers import MAX_WRITTEN_TOKENS
from narravid.vectors import Vectors
from narravid.workers import thread_count

# Some 40 prompts. Every step rearranges all the weights, which few prompts would not repay.
_TOKENS_AT_ONCE = 2048


class Int8Writer:
    def __init__(self, model: PreparedModel) -> None:
        translator = ctranslate2.Translator(
            str(model.folder / "ctranslate2"),
            compute_type="int8",
            # Whole batches side by side use cores better than one batch split among them.
            inter_threads=thread_count(),
            intra_threads=1,
        )
        self._translate = partial(
            translator.translate_batch, max_batch_size=_TOKENS_AT_ONCE, batch_type="tokens"
        )

    def search(
        self, inputs: list[list[str]], beams: int, banned: list[list[str]]
    ) -> list[list[list[str]]]:
        results = self._translate(
            inputs,
            beam_size=beams,
            num_hypotheses=beams,
            suppress_sequences=banned,
            max_decoding_length=MAX_WRITTEN_TOKENS,
        )
        return [result.hypotheses for result in results]

    def openings(self, inputs: list[list[str]]) -> Vectors:
        results = self._translate(
            inputs, beam_size=1, max_decoding_length=1, return_logits_vocab=True
        )
        return np.stack([np.array(result.logits[0][0]).ravel() for result in results])
