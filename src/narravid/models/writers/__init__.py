"""What runs a text-to-text model: CTranslate2 in int8, and otherwise transformers.

CTranslate2 is not used on a GPU, where it needs another CUDA than the one that PyTorch brings.
"""

from typing import Protocol

from narravid.vectors import Vectors

MAX_WRITTEN_TOKENS = 32


class Writer(Protocol):
    """Texts are lists of tokens."""

    def search(
        self, inputs: list[list[str]], beams: int, banned: list[list[str]]
    ) -> list[list[list[str]]]:
        """Every beam for each input, likeliest first, with none of the `banned` runs in it."""

    def openings(self, inputs: list[list[str]]) -> Vectors:
        """The logit of each token as the first of each input's output, (inputs, tokens)."""
