"""The loops that write tokens one by one: CTranslate2's in int8, and otherwise transformers'.

CTranslate2 is not used on a GPU, where it needs another CUDA than the one that PyTorch brings.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from narravid.vectors import Vectors

if TYPE_CHECKING:
    from faster_whisper.tokenizer import Tokenizer

# Whisper's states for a batch of windows, in the form and the memory that its engine uses.
Encoded = Any

MAX_WRITTEN_TOKENS = 32
MAX_HEARD_TOKENS = 224
# Attention is smoothed over this many of Whisper's states before tokens are timed by it.
MEDIAN_WIDTH = 7


class Writer(Protocol):
    """A text-to-text model. Texts are lists of tokens."""

    def search(
        self, inputs: list[list[str]], beams: int, banned: list[list[str]]
    ) -> list[list[list[str]]]:
        """Every beam for each input, likeliest first, with none of the `banned` runs in it."""

    def openings(self, inputs: list[list[str]]) -> Vectors:
        """The logit of each token as the first of each input's output, (inputs, tokens)."""


class Heard(NamedTuple):
    tokens: list[int]
    mean_log_probability: float
    no_speech_probability: float


class Listener(Protocol):
    """Whisper's networks. A `tokenizer` is for one language."""

    mel_bins: int
    is_multilingual: bool

    def encode(self, spectrograms: Vectors) -> Encoded:
        """`spectrograms` are (windows, mel bins, 3000)."""

    def guess_languages(self, encoded: Encoded, ids: range) -> Vectors:
        """(windows, ids): the probability of each of the tokens that name a language."""

    def read(
        self, encoded: Encoded, tokenizer: "Tokenizer", banned: Sequence[int], beams: int
    ) -> list[Heard]:
        """The text of each window, without timestamps."""

    def align(
        self, encoded: Encoded, tokenizer: "Tokenizer", texts: list[list[int]], frames: list[int]
    ) -> list[NDArray[np.int64]]:
        """The state at which each token of a text begins, and then the one at which it ends.

        `frames` says how much of each spectrogram is sound. A state spans two frames.
        """
