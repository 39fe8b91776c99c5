"""Beam search with Whisper's decoder. One beam makes it greedy.

Outputs are NumPy's arrays or PyTorch's tensors, and only what both can do is done with them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any

import numpy as np

from narravid.models.runtime import Step, on_host
from narravid.vectors import Vectors

# The decoder's 448 places, less the prompt. Hindi or Bengali takes a token or two for each letter.
MAX_TOKENS = 444

# What `networks.SpeechEncoder` makes of a batch of windows, wherever that runs.
Encoded = Sequence[Any]


@dataclass(frozen=True, slots=True)
class Beam:
    """A text so far. `attention` has the sound that each token, and the end, was chosen by."""

    window: int
    tokens: tuple[int, ...] = ()
    log_probability: float = 0.0
    attention: tuple[Vectors, ...] = ()

    @property
    def mean_log_probability(self) -> float:
        return self.log_probability / max(1, len(self.tokens))


class Decoding:
    """Texts in the making, at first one for each window."""

    def __init__(self, decoder: Step, encoded: Encoded) -> None:
        self._decoder, self._sound = decoder, list(encoded)
        pairs = zip(encoded[::2], encoded[1::2], strict=True)
        self._text = [own for keys, values in pairs for own in (keys[..., :0], values[:, :, :0])]
        self._places = count()
        self.windows = list(range(len(encoded[0])))

    def feed(self, tokens: Sequence[int], bans: Vectors) -> tuple[Any, Vectors]:
        """Add a token to each text. Returns the next one's log probabilities, and the attention."""
        inputs = np.array(tokens), np.array([next(self._places)]), bans
        chances, attention, *self._text = self._decoder(*inputs, *self._sound, *self._text)
        return chances, on_host(attention)

    def keep(self, rows: list[int]) -> None:
        """Go on with these of the texts. One may be named twice."""
        if rows != list(range(len(self.windows))):
            self._text = [own[rows] for own in self._text]
        if (windows := [self.windows[row] for row in rows]) != self.windows:
            self._sound, self.windows = [own[rows] for own in self._sound], windows


def best_texts(
    decoding: Decoding, start: int, end: int, bans: tuple[Vectors, Vectors], width: int
) -> list[Beam]:
    """Each window's text after the token `start`. `bans` are for the first token, and the rest."""
    live = [Beam(window) for window in decoding.windows]
    done: list[list[Beam]] = [[] for _ in live]
    for step in range(MAX_TOKENS):
        latest = [beam.tokens[-1] if step else start for beam in live]
        chances, attention = decoding.feed(latest, bans[step > 0])
        offers = sorted(
            (live[row].window, -live[row].log_probability - chance, row, token)
            for row, token, chance in _likeliest(chances, width)
        )
        room = [width - len(own) for own in done]
        rows, grown = [], []
        for window, cost, row, token in offers:
            if room[window]:
                room[window] -= 1
                tokens = live[row].tokens if token == end else (*live[row].tokens, token)
                beam = Beam(window, tokens, -cost, (*live[row].attention, attention[row]))
                if token == end or step == MAX_TOKENS - 1:
                    done[window].append(beam)
                else:
                    rows.append(row)
                    grown.append(beam)
        if not (live := grown):
            break
        decoding.keep(rows)
    return [max(own, key=lambda beam: beam.mean_log_probability) for own in done]


def _likeliest(chances: Any, width: int) -> Iterator[tuple[int, int, float]]:
    """The best `width` tokens of each row, as (row, token, log probability)."""
    rows = list(range(len(chances)))
    for _ in range(width):
        tokens = chances.argmax(-1).tolist()
        yield from zip(rows, tokens, chances[rows, tokens].tolist(), strict=True)
        chances[rows, tokens] = -np.inf
