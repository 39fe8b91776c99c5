"""T5 and Whisper in int8 on the CPU, by CTranslate2."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import ctranslate2
import numpy as np
from numpy.typing import NDArray

from narravid.models.engines import (
    MAX_HEARD_TOKENS,
    MAX_WRITTEN_TOKENS,
    MEDIAN_WIDTH,
    Encoded,
    Heard,
)
from narravid.models.runtime import PreparedModel
from narravid.vectors import Vectors
from narravid.workers import thread_count

if TYPE_CHECKING:
    from faster_whisper.tokenizer import Tokenizer

_PROMPTS_AT_ONCE = 16


class Int8Writer:
    def __init__(self, model: PreparedModel) -> None:
        self._translator = ctranslate2.Translator(
            str(model.folder / "ctranslate2"),
            compute_type="int8",
            # Whole batches side by side use cores better than one batch split among them.
            inter_threads=thread_count(),
            intra_threads=1,
        )

    def search(
        self, inputs: list[list[str]], beams: int, banned: list[list[str]]
    ) -> list[list[list[str]]]:
        results = self._translator.translate_batch(
            inputs,
            beam_size=beams,
            num_hypotheses=beams,
            suppress_sequences=banned,
            max_decoding_length=MAX_WRITTEN_TOKENS,
            max_batch_size=_PROMPTS_AT_ONCE,
        )
        return [result.hypotheses for result in results]

    def openings(self, inputs: list[list[str]]) -> Vectors:
        results = self._translator.translate_batch(
            inputs,
            beam_size=1,
            max_decoding_length=1,
            return_logits_vocab=True,
            max_batch_size=_PROMPTS_AT_ONCE,
        )
        return np.stack([np.array(result.logits[0][0]).ravel() for result in results])


class Int8Listener:
    def __init__(self, model: PreparedModel) -> None:
        self._whisper = ctranslate2.models.Whisper(
            str(model.folder / "ctranslate2"), compute_type="int8", intra_threads=thread_count()
        )
        # OpenVINO runs the encoder in a third of CTranslate2's time.
        self._encoder = model.network("speech")
        self._tokenizer = model.tokenizer()
        self.mel_bins: int = self._whisper.n_mels
        self.is_multilingual: bool = self._whisper.is_multilingual

    def encode(self, spectrograms: Vectors) -> Encoded:
        states = np.concatenate([self._encoder(one[np.newaxis]) for one in spectrograms])
        return ctranslate2.StorageView.from_array(states)

    def guess_languages(self, encoded: Encoded, ids: range) -> Vectors:
        tokens = list(map(self._tokenizer.id_to_token, ids))
        guesses = map(dict, self._whisper.detect_language(encoded))
        return np.array([[own.get(token, 0) for token in tokens] for own in guesses], np.float32)

    def read(
        self, encoded: Encoded, tokenizer: "Tokenizer", banned: Sequence[int], beams: int
    ) -> list[Heard]:
        results = self._whisper.generate(
            encoded,
            [[*tokenizer.sot_sequence, tokenizer.no_timestamps]] * encoded.shape[0],
            beam_size=beams,
            max_length=2 * MAX_HEARD_TOKENS,  # of which half is kept for a prompt
            suppress_tokens=banned,
            return_scores=True,
            return_no_speech_prob=True,
        )
        return [Heard(r.sequences_ids[0], r.scores[0], r.no_speech_prob) for r in results]

    def align(
        self, encoded: Encoded, tokenizer: "Tokenizer", texts: list[list[int]], frames: list[int]
    ) -> list[NDArray[np.int64]]:
        results = self._whisper.align(
            encoded, tokenizer.sot_sequence, texts, frames, median_filter_width=MEDIAN_WIDTH
        )
        paths = (np.array(result.alignments, np.int64).reshape(-1, 2).T for result in results)
        return [states[np.unique(tokens, return_index=True)[1]] for tokens, states in paths]
