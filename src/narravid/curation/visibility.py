"""Whether what is said can be seen.

A score is the product of two chances: that the words are about something visible at all, and that
the frames show it. Both are measured against fixed texts, never against other videos.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from narravid.curation.realignment import NEIGHBOURHOOD_SECONDS, Claim, realign
from narravid.curation.yardsticks import Encode, Ramp, Yardsticks
from narravid.records import Clip, Sighting
from narravid.spans import rows_in
from narravid.vectors import Rows, Vectors, pieces, unit_rows

# The encoder reads: words on screen raise a sentence's cosine by about this much.
_READING_BONUS = 0.11
_CARD_EVIDENCE = -0.02

# Each turns a measure into a chance. They were set on six labelled videos, with SigLIP 2.
_SENTENCE_IS_SHOWABLE = Ramp(middle=-0.35, width=0.2)
_SENTENCE_IS_SHOWN = Ramp(middle=0.03, width=1 / 45)
_SENTENCE_IS_READ = Ramp(middle=0.0, width=0.008)
_ANSWER_IS_A_THING = Ramp(middle=-0.05, width=0.2)
# A small thing, such as a heel, barely moves a frame's vector. So an answer only has to be not
# clearly absent, and the sentence around it vouches for the scene.
_ANSWER_IS_THERE = Ramp(middle=-0.015, width=1 / 80)


class Footage:
    """One video's rows, to be compared with what is said in it."""

    def __init__(
        self, rows: Rows, rate: float, duration: float, yardsticks: Yardsticks, encode: Encode
    ) -> None:
        self._rows = rows
        self._rate = rate
        self._duration = duration
        self._yardsticks = yardsticks
        self._encode = encode
        self._is_card, self._has_writing = np.empty((2, len(rows)), np.float32)
        for piece in pieces(len(rows)):
            vectors = unit_rows(rows, piece)
            self._is_card[piece] = yardsticks.is_card(vectors)
            self._has_writing[piece] = yardsticks.has_writing(vectors)

    def sight_sentences(self, clips: Sequence[Clip]) -> Iterator[Sighting]:
        showable: list[np.float32] = []
        claims: list[Claim] = []
        for piece in pieces(len(clips)):
            vectors = self._encode([clip.text for clip in clips[piece]])
            showable.extend(_SENTENCE_IS_SHOWABLE(self._yardsticks.sentences.side_of(vectors)))
            claims += self._claims(clips[piece], vectors)
        moves = realign(claims, self._rows, self._rate)
        for clip, chance, claim, found in zip(clips, showable, claims, moves, strict=True):
            # Only a sentence that could be shown is looked for elsewhere.
            shown = found if chance >= 0.5 else claim.spoken
            visibility = chance * _SENTENCE_IS_SHOWN(_better_half(claim.at(shown)))
            shift = (shown.start - claim.spoken.start) / self._rate
            shift = min(max(shift, -clip.start), max(0.0, self._duration - clip.end))
            span = (round(time + shift, 3) if shift else time for time in (clip.start, clip.end))
            yield Sighting(round(float(visibility), 4), *span)

    def sight_answers(
        self, answers: Sequence[str], sentences: Sequence[Sighting]
    ) -> Iterator[Sighting]:
        """Look for each answer where its sentence is shown."""
        for piece in pieces(len(answers)):
            yield from self._sight_answers(answers[piece], sentences[piece])

    def _sight_answers(
        self, answers: Sequence[str], sentences: Sequence[Sighting]
    ) -> Iterator[Sighting]:
        vectors = self._encode(answers)
        things = _ANSWER_IS_A_THING(self._yardsticks.answers.side_of(vectors))
        for vector, is_thing, sentence in zip(vectors, things, sentences, strict=True):
            shown = self._rows_in(sentence.start, sentence.end)
            evidence = self._yardsticks.answers.advantage(vector, unit_rows(self._rows, shown))
            is_there = _ANSWER_IS_THERE(_better_half(evidence))
            visibility = is_thing * is_there * (sentence.visibility or 0) ** 0.5
            yield Sighting(round(float(visibility), 4), sentence.start, sentence.end)

    def _claims(self, clips: Sequence[Clip], vectors: Vectors) -> list[Claim]:
        claims = []
        for clip, vector in zip(clips, vectors, strict=True):
            nearby = self._rows_in(
                clip.start - NEIGHBOURHOOD_SECONDS, clip.end + NEIGHBOURHOOD_SECONDS
            )
            evidence = self._yardsticks.sentences.advantage(vector, unit_rows(self._rows, nearby))
            evidence -= self._is_card[nearby] * np.maximum(evidence - _CARD_EVIDENCE, 0)
            claims.append(Claim(self._rows_in(clip.start, clip.end), nearby, evidence))
        self._discount_reading(clips, vectors, claims)
        return claims

    def _discount_reading(
        self, clips: Sequence[Clip], vectors: Vectors, claims: list[Claim]
    ) -> None:
        """A row that fits a sentence better as a quoted subtitle shows its words."""
        doubtful = [
            index
            for index, claim in enumerate(claims)
            if np.any((self._has_writing[claim.nearby] > 0.2) & (claim.evidence > 0.02))
        ]
        if not doubtful:
            return
        quotes = self._encode([f'a subtitle that says "{clips[index].text}"' for index in doubtful])
        for index, quote in zip(doubtful, quotes, strict=True):
            nearby = claims[index].nearby
            is_read = _SENTENCE_IS_READ(unit_rows(self._rows, nearby) @ (quote - vectors[index]))
            claims[index].evidence[:] -= _READING_BONUS * self._has_writing[nearby] * is_read

    def _rows_in(self, start: float, end: float) -> range:
        return rows_in(start, end, rate=self._rate, row_count=len(self._rows))


def _better_half(evidence: Vectors) -> Vectors:
    """The mean of the better rows, since a thing need not be on screen throughout."""
    return np.asarray(np.sort(evidence)[len(evidence) // 2 :].mean())
