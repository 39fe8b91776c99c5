"""Whisper, one step at a time, so that no step is paid for twice."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, pairwise

import numpy as np
from faster_whisper.audio import pad_or_trim
from faster_whisper.feature_extractor import FeatureExtractor
from faster_whisper.tokenizer import Tokenizer
from faster_whisper.transcribe import get_suppressed_tokens
from faster_whisper.vad import VadOptions, get_speech_timestamps
from numpy.typing import NDArray

from narravid.models.checkpoints import find_checkpoint
from narravid.models.engines import MAX_HEARD_TOKENS, Encoded, Listener
from narravid.models.hardware import Hardware
from narravid.models.runtime import PreparedModel, loading
from narravid.records import Word

Samples = NDArray[np.float32]

WINDOW_SECONDS = 30
_STATES_PER_SECOND = 50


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
        with loading(find_checkpoint(name), "recogniser", hardware) as model:
            self._listener = _listener(model)
            self._vocabulary = model.tokenizer()
        self._extract = FeatureExtractor(self._listener.mel_bins)
        self.hardware = hardware
        self.batch_size = 6 if hardware.device == "cpu" else 32
        english = self._tokenizer("en")
        self._banned = get_suppressed_tokens(english, [-1])
        self._language_ids = range(english.sot + 1, english.translate)
        codes = [self._vocabulary.id_to_token(n).strip("<|>") for n in self._language_ids]
        self.languages: list[str] = codes if self._listener.is_multilingual else ["en"]

    def encode(self, windows: Sequence[Samples]) -> Encoded:
        """Listen to windows of at most `WINDOW_SECONDS` of 16 kHz sound."""
        # Padding the sound, not the spectrogram, gives the silence that Whisper was trained on.
        full = (pad_or_trim(window, self._extract.n_samples) for window in windows)
        return self._listener.encode(np.stack([self._extract(sound)[:, :-1] for sound in full]))

    def language_probabilities(self, encoded: Encoded) -> list[dict[str, float]]:
        if len(self.languages) == 1:
            return [{self.languages[0]: 1.0}] * int(encoded.shape[0])
        guesses = self._listener.guess_languages(encoded, self._language_ids).tolist()
        return [dict(zip(self.languages, own, strict=True)) for own in guesses]

    def read(self, encoded: Encoded, language: str, *, beams: int = 1) -> list[Reading]:
        tokenizer = self._tokenizer(language)
        return [
            Reading(tokens, tokenizer.decode(tokens), *scores, len(tokens) >= MAX_HEARD_TOKENS)
            for tokens, *scores in self._listener.read(encoded, tokenizer, self._banned, beams)
        ]

    def align(
        self,
        encoded: Encoded,
        windows: Sequence[Samples],
        readings: Sequence[Reading],
        language: str,
    ) -> list[list[Word]]:
        """Each window's pieces of text, timed from its start. A new word begins with a space."""
        tokenizer, texts = self._tokenizer(language), [reading.tokens for reading in readings]
        frames = [len(window) // self._extract.hop_length for window in windows]
        starts = self._listener.align(encoded, tokenizer, texts, frames)
        return [list(_pieces(tokenizer, *own)) for own in zip(texts, starts, strict=True)]

    def _tokenizer(self, language: str) -> Tokenizer:
        return Tokenizer(self._vocabulary, self._listener.is_multilingual, "transcribe", language)


def _listener(model: PreparedModel) -> Listener:
    if model.hardware.precision == "int8":
        from narravid.models.engines.int8 import Int8Listener

        return Int8Listener(model)
    from narravid.models.engines.torch_listener import TorchListener

    return TorchListener(model)


def _pieces(tokenizer: Tokenizer, tokens: list[int], starts: NDArray[np.int64]) -> Iterator[Word]:
    texts, groups = tokenizer.split_to_word_tokens([*tokens, tokenizer.eot])
    bounds = list(accumulate(map(len, groups[:-1]), initial=0)) if tokens else []
    seconds = (starts[bounds] / _STATES_PER_SECOND).tolist()
    return (Word(*span, text) for span, text in zip(pairwise(seconds), texts, strict=False))


whisper = cache(Whisper)
