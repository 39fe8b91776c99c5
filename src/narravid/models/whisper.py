"""Whisper through faster-whisper, one step at a time, so that no step is paid for twice."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from ctranslate2 import StorageView
from faster_whisper import WhisperModel
from faster_whisper.audio import pad_or_trim
from faster_whisper.tokenizer import Tokenizer
from faster_whisper.transcribe import get_suppressed_tokens
from faster_whisper.vad import VadOptions, get_speech_timestamps
from numpy.typing import NDArray

from narravid.models.checkpoints import find_checkpoint
from narravid.models.hardware import Hardware, ctranslate2_hardware, ctranslate2_type
from narravid.models.runtime import loading
from narravid.records import Word
from narravid.workers import thread_count

Samples = NDArray[np.float32]

WINDOW_SECONDS = 30


@dataclass(frozen=True, slots=True)
class Reading:
    """What Whisper heard in one window."""

    tokens: list[int]
    text: str
    mean_log_probability: float
    no_speech_probability: float
    was_cut_off: bool


def find_voice(samples: Samples, *, max_seconds: float) -> list[tuple[int, int]]:
    """The spans, in samples, in which Silero's detector hears a voice."""
    options = VadOptions(
        min_silence_duration_ms=160, speech_pad_ms=0, max_speech_duration_s=max_seconds
    )
    return [(span["start"], span["end"]) for span in get_speech_timestamps(samples, options)]


class Whisper:
    def __init__(self, name: str, hardware: Hardware) -> None:
        hardware = ctranslate2_hardware(hardware)
        with loading(find_checkpoint(name), "recogniser", hardware) as model:
            self._whisper = WhisperModel(
                str(model.folder / "ctranslate2"),
                device=hardware.device,
                compute_type=ctranslate2_type(hardware),
                cpu_threads=thread_count(),
            )
            # On the CPU, OpenVINO runs the encoder in a third of CTranslate2's time.
            self._encoder = model.network("speech") if hardware.precision == "int8" else None
        self.languages: list[str] = self._whisper.supported_languages

    def encode(self, windows: Sequence[Samples]) -> StorageView:
        """Listen to windows of at most `WINDOW_SECONDS` of 16 kHz sound."""
        extract = self._whisper.feature_extractor
        length = extract.n_samples
        # Padding the sound, not the spectrogram, gives the silence that Whisper was trained on.
        spectrograms = np.stack([extract(pad_or_trim(w, length))[:, :-1] for w in windows])
        if self._encoder is None:
            return self._whisper.encode(spectrograms)
        states = np.concatenate([self._encoder(one[np.newaxis]) for one in spectrograms])
        return StorageView.from_array(states)

    def language_probabilities(self, encoded: StorageView) -> list[dict[str, float]]:
        if len(self.languages) == 1:
            return [{self.languages[0]: 1.0}] * int(encoded.shape[0])
        return [
            {token.strip("<|>"): probability for token, probability in guesses}
            for guesses in self._whisper.model.detect_language(encoded)
        ]

    def read(self, encoded: StorageView, language: str, *, beams: int = 1) -> list[Reading]:
        tokenizer = self._tokenizer(language)
        prompt = self._whisper.get_prompt(tokenizer, [], without_timestamps=True)
        results = self._whisper.model.generate(
            encoded,
            [prompt] * encoded.shape[0],
            beam_size=beams,
            max_length=self._whisper.max_length,
            suppress_tokens=get_suppressed_tokens(tokenizer, [-1]),
            return_scores=True,
            return_no_speech_prob=True,
        )
        return [
            Reading(
                tokens=(tokens := result.sequences_ids[0]),
                text=tokenizer.decode(tokens),
                mean_log_probability=result.scores[0],
                no_speech_probability=result.no_speech_prob,
                was_cut_off=len(tokens) >= self._whisper.max_length // 2,
            )
            for result in results
        ]

    def align(
        self,
        encoded: StorageView,
        windows: Sequence[Samples],
        readings: Sequence[Reading],
        language: str,
    ) -> list[list[Word]]:
        """Each window's pieces of text, timed from its start. A new word begins with a space."""
        hop = self._whisper.feature_extractor.hop_length
        alignments = self._whisper.find_alignment(
            self._tokenizer(language),
            [reading.tokens for reading in readings],
            encoded,
            [len(window) // hop for window in windows],
        )
        return [
            [Word(float(piece["start"]), float(piece["end"]), piece["word"]) for piece in pieces]
            for pieces in alignments
        ]

    def _tokenizer(self, language: str) -> Tokenizer:
        is_multilingual = self._whisper.model.is_multilingual
        return Tokenizer(self._whisper.hf_tokenizer, is_multilingual, "transcribe", language)


whisper = cache(Whisper)
