"""The reference texts in an encoder's space, and the measures that they give."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from narravid.curation import references
from narravid.vectors import Vectors

Encode = Callable[[Sequence[str]], Vectors]

_RIDGE = 0.3


@dataclass(frozen=True)
class Ramp:
    """A logistic curve from a measure to a chance, which is a half at `middle`."""

    middle: float
    width: float

    def __call__(self, measures: Vectors) -> Vectors:
        return np.asarray(
            0.5 + 0.5 * np.tanh((measures - self.middle) / self.width / 2), np.float32
        )


_IS_CARD = Ramp(middle=0.012, width=0.005)
_HAS_WRITING = Ramp(middle=0.012, width=0.004)


@dataclass(frozen=True)
class Contrast:
    """Tells two sets of texts apart: about 1 for a text like the first, and -1 for the second."""

    centre: Vectors
    direction: Vectors
    offset: float

    @classmethod
    def between(cls, first: Vectors, second: Vectors) -> Self:
        texts = np.concatenate([first, second])
        sides = np.concatenate([np.ones(len(first)), -np.ones(len(second))])
        centred = texts - texts.mean(axis=0)
        ridge = centred @ centred.T + _RIDGE * np.eye(len(texts))
        direction = centred.T @ np.linalg.solve(ridge, sides - sides.mean())
        return cls(texts.mean(axis=0), direction.astype(np.float32), float(sides.mean()))

    def side_of(self, texts: Vectors) -> Vectors:
        return (texts - self.centre) @ self.direction + np.float32(self.offset)

    def advantage(self, text: Vectors, rows: Vectors) -> Vectors:
        """How much better each row fits a text than it fits the average reference text."""
        return rows @ (text - self.centre)


class Yardsticks:
    def __init__(self, encode: Encode) -> None:
        self.sentences = Contrast.between(encode(references.SHOWABLE), encode(references.CHATTER))
        self.answers = Contrast.between(encode(references.THINGS), encode(references.NOTIONS))
        self._text_screens = encode(references.TEXT_SCREENS)
        self._scenes = encode(references.SCENES)
        self._writing = (encode(references.WITH_WRITING) - encode(references.WITHOUT_WRITING)).mean(
            0
        )

    def is_card(self, rows: Vectors) -> Vectors:
        """From 0 to 1: that a row shows nothing but words or a logo."""
        lead = (rows @ self._text_screens.T).max(axis=1) - (rows @ self._scenes.T).max(axis=1)
        return _IS_CARD(lead)

    def has_writing(self, rows: Vectors) -> Vectors:
        """From 0 to 1: that a row has words over its picture."""
        return _HAS_WRITING(rows @ self._writing)
