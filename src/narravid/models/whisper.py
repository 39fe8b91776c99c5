"""Whisper, one step at a time, so that no step is paid for twice."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from faster_whisper.audio import pad_or_trim
from faster_whisper.feature_extractor import FeatureExtractor
from faster_whisper.tokenizer import Tokenizer
from faster_whisper.transcribe import get_suppressed_tokens
from faster_whisper.vad import VadOptions, get_speech_timestamps
from numpy.typing import NDArray

from narravid.models.batches import Backoff
from narravid.models.checkpoints import find_checkpoint
from narravid.models.hardware import Hardware
from narravid.models.runtime import loading, on_host
from narravid.models.speech.search import MAX_TOKENS, Decoding, Encoded, best_texts
from narravid.models.speech.timing import token_times
from narravid.records import Word
from narravid.vectors import Vectors, softmax
from narravid.workers import loaded_once

Samples = NDArray[np.float32]

WINDOW_SECONDS = 30
_MULTILINGUAL_TOKENS = 51_865
_BAN = -1e4


@dataclass(frozen=True, slots=True)
class Reading:
    """What Whisper heard in one window. `attention` is (prompt and tokens, heads, states)."""

    tokens: list[int]
    text: str
    mean_log_probability: float
    no_speech_probability: float
    attention: Vectors

    @property
    def was_cut_off(self) -> bool:
        return len(self.tokens) >= MAX_TOKENS


def find_voice(samples: Samples, *, max_seconds: float) -> list[tuple[int, int]]:
    """The spans, in samples, in which Silero's detector hears a voice."""
    options = VadOptions(
        min_silence_duration_ms=160, speech_pad_ms=0, max_speech_duration_s=max_seconds
    )
    return [(span["start"], span["end"]) for span in get_speech_timestamps(samples, options)]


class Whisper:
    def __init__(self, name: str, hardware: Hardware) -> None:
        with loading(find_checkpoint(name), "recogniser", hardware) as model:
            facts = model.facts()
            self._vocabulary = model.tokenizer()
            self._encoder = model.step("speech")
            self._decoder = model.step("speech-decoder", one_token=True)
        self.hardware = hardware
        self.in_parts = Backoff(6 if hardware.device == "cpu" else 16)
        self._extract = FeatureExtractor(facts["mel_bins"])
        self._is_multilingual = facts["tokens"] >= _MULTILINGUAL_TOKENS
        english = self._tokenizer("en")
        # The languages' tokens lie between these two.
        self._language_ids = range(english.sot + 1, english.translate)
        codes = [str(self._vocabulary.id_to_token(n)).strip("<|>") for n in self._language_ids]
        self.languages: list[str] = codes if self._is_multilingual else ["en"]
        self._no_bans, self._first_bans, self._bans = bans = np.zeros((3, facts["tokens"]), "f4")
        bans[1:, get_suppressed_tokens(english, [-1])] = _BAN
        bans[1:, english.eot + 1 :] = _BAN  # such as timestamps, which would be taken for words
        self._first_bans[[*english.encode(" "), english.eot]] = _BAN

    def encode(self, windows: Sequence[Samples]) -> Encoded:
        """Listen to windows of at most `WINDOW_SECONDS` of 16 kHz sound."""
        # Padding the sound, not the spectrogram, gives the silence that Whisper was trained on.
        full = (pad_or_trim(window, self._extract.n_samples) for window in windows)
        return self._encoder(np.stack([self._extract(sound)[:, :-1] for sound in full]))

    def language_probabilities(self, encoded: Encoded) -> list[dict[str, float]]:
        ids = self._language_ids[: len(self.languages)]
        chances, _ = self._feed(Decoding(self._decoder, encoded), ids.start - 1)
        guesses = softmax(on_host(chances[:, ids.start : ids.stop])).tolist()
        return [dict(zip(self.languages, own, strict=True)) for own in guesses]

    def read(self, encoded: Encoded, language: str, *, beams: int = 1) -> list[Reading]:
        tokenizer, decoding = self._tokenizer(language), Decoding(self._decoder, encoded)
        chances, attention = zip(
            *(self._feed(decoding, n) for n in tokenizer.sot_sequence), strict=True
        )
        silences = np.exp(on_host(chances[0][:, tokenizer.no_speech])).tolist()
        bans = self._first_bans, self._bans
        return [
            Reading(
                tokens := list(beam.tokens),
                tokenizer.decode(tokens),
                beam.mean_log_probability,
                silences[beam.window],
                np.stack([*(own[beam.window] for own in attention), *beam.attention]),
            )
            for beam in best_texts(decoding, tokenizer.no_timestamps, tokenizer.eot, bans, beams)
        ]

    def pieces(self, reading: Reading, window: Samples, language: str) -> list[Word]:
        """A reading's text, timed from its window's start. A word begins with a space."""
        tokenizer, seconds = self._tokenizer(language), len(window) / self._extract.sampling_rate
        times = token_times(reading.attention, seconds, prompt_length=len(tokenizer.sot_sequence))
        times.append(seconds)  # for a text that was cut off
        texts, groups = tokenizer.split_to_word_tokens([*reading.tokens, tokenizer.eot])
        bounds = (times[n] for n in accumulate(map(len, groups[:-1]), initial=0))
        return [Word(*span, text) for span, text in zip(pairwise(bounds), texts, strict=False)]

    def _feed(self, decoding: Decoding, token: int) -> tuple[Any, Vectors]:
        return decoding.feed([token] * len(decoding.windows), self._no_bans)

    def _tokenizer(self, language: str) -> Tokenizer:
        return Tokenizer(self._vocabulary, self._is_multilingual, "transcribe", language)


whisper = loaded_once(Whisper)
