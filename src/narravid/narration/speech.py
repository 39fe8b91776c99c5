"""Speech recognition that checks its own work: the language, loops, and words from noise."""

import math
import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain, pairwise

from narravid.batching import batched
from narravid.errors import Cause, ModelError, Problem
from narravid.languages import guess_language, normalise_language
from narravid.media import Report
from narravid.models.batches import ahead
from narravid.models.whisper import Reading, Samples, Whisper
from narravid.narration.punctuation import ends_sentence
from narravid.narration.windows import Window, voiced_windows
from narravid.narration.words import is_ideographic, join_words
from narravid.records import Cue, Transcript, Word
from narravid.workers import advance

_CAREFUL_BEAMS = 5
_LINE_SECONDS = 7
_STRANDED_SECONDS = 1.0
_OPENER_SECONDS = 0.2

_PLAUSIBLE_LANGUAGE = 0.01
# How much Whisper's guess counts beside how well the speech reads in each language. It must count
# for something, since Whisper answers a wrong "English" with a fluent translation.
_GUESS_WEIGHT = 0.1
_LOOP_PENALTY = 2.0

# Zlib shrinks half a minute of real talk less than this. It is Whisper's own test.
_MAX_COMPRESSION = 2.4
_REPEATED_PHRASE = re.compile(r"(.{2,80}?)\1{5,}")
_REPEATED_CHARACTERS = 50


def recognise(
    sound: Iterable[Samples], load: Callable[[], Whisper], language: str | None, report: Report
) -> Transcript | None:
    """The words in 16 kHz sound, or None. The model is loaded only once a voice is heard."""
    windows = voiced_windows(sound)
    if (first := next(windows, None)) is None:
        return None
    whisper = load()
    code = language and _code_of(language, whisper)

    def hear(group: list[Window]) -> list[Word]:
        nonlocal code
        batch = _Batch(whisper, group)
        code = code or _spoken_language(batch)
        return list(_words(batch, code, report))

    words: list[Word] = []
    for group in ahead(batched(chain([first], windows), whisper.in_parts.size), whisper.hardware):
        words += chain.from_iterable(whisper.in_parts(hear, group))
        advance(group[-1].utterances[-1].voice_end)
    if not (words and code):
        return None
    return Transcript(normalise_language(code) or code, "speech", tuple(_lines(words)))


def is_looping(reading: Reading) -> bool:
    text = reading.text.encode()
    # Scripts that take several bytes a letter compress better, so letters are counted.
    return (
        reading.was_cut_off
        or len(reading.text) > _MAX_COMPRESSION * len(zlib.compress(text))
        or any(len(m[0]) >= _REPEATED_CHARACTERS for m in _REPEATED_PHRASE.finditer(reading.text))
    )


def _is_noise(reading: Reading) -> bool:
    """Whether Whisper made words of something that only passed for a voice."""
    is_unsure = reading.mean_log_probability < -1
    has_words = any(map(str.isalnum, reading.text))
    return not has_words or (is_unsure and reading.no_speech_probability > 0.3)


class _Batch:
    """Windows that are encoded once, and read once in each language that is tried."""

    def __init__(self, whisper: Whisper, windows: list[Window], beams: int = 1) -> None:
        self.whisper = whisper
        self.windows = windows
        self.beams = beams
        self.samples = [window.samples for window in windows]
        self.encoded = whisper.encode(self.samples)
        self._readings: dict[str, list[Reading]] = {}

    def read(self, language: str) -> list[Reading]:
        if language not in self._readings:
            self._readings[language] = self.whisper.read(self.encoded, language, beams=self.beams)
        return self._readings[language]


def _code_of(language: str, whisper: Whisper) -> str:
    for code in whisper.languages:
        if language in (code, normalise_language(code)):
            return code
    raise ModelError(f"the speech model does not know the language {language}")


def _spoken_language(batch: _Batch) -> str:
    """Whisper takes accents for languages, so each plausible one is tried on the speech."""
    guesses: dict[str, float] = defaultdict(float)
    shares = [len(samples) / sum(map(len, batch.samples)) for samples in batch.samples]
    for share, guess in zip(
        shares, batch.whisper.language_probabilities(batch.encoded), strict=True
    ):
        for language, probability in guess.items():
            guesses[language] += share * probability
    best, *others = sorted(guesses, key=lambda language: -guesses[language])[:3]
    others = [language for language in others if guesses[language] >= _PLAUSIBLE_LANGUAGE]

    def fit(language: str) -> float:
        return _GUESS_WEIGHT * math.log(guesses[language]) + sum(
            share * (reading.mean_log_probability - _LOOP_PENALTY * is_looping(reading))
            for share, reading in zip(shares, batch.read(language), strict=True)
        )

    for language in others:
        # A reading's log probability is at most 0, so most rivals lose without being read.
        if _GUESS_WEIGHT * math.log(guesses[language]) > fit(best) and fit(language) > fit(best):
            best = language
    # Told the wrong language, Whisper may still write down the right one.
    text = " ".join(reading.text for reading in batch.read(best))
    if best != "en" and "en" in others and len(text) > 100 and guess_language(text) == "en":
        return "en"
    return best


def _words(batch: _Batch, language: str, report: Report) -> Iterator[Word]:
    for window, reading in zip(batch.windows, batch.read(language), strict=True):
        if not is_looping(reading):
            if not _is_noise(reading):
                timed = batch.whisper.pieces(reading, window.samples, language)
                yield from _rejoin_openers([window.place(word) for word in _whole_words(timed)])
        elif len(window.utterances) > 1:
            yield from _words(_Batch(batch.whisper, window.halves()), language, report)
        elif batch.beams == 1:
            yield from _words(_Batch(batch.whisper, [window], _CAREFUL_BEAMS), language, report)
        else:
            lost = window.utterances[0]
            span = f"{lost.voice_start:.0f} s to {lost.voice_end:.0f} s"
            report(Problem(Cause.UNCLEAR_SPEECH, f"recognition looped from {span}; left out"))


def _whole_words(pieces: list[Word]) -> Iterator[Word]:
    """Join each word to its punctuation, which takes no time, and drop marks that stand alone."""
    words: list[Word] = []
    for piece in pieces:
        is_spoken = any(map(str.isalnum, piece.text))
        if not words or piece.text[:1].isspace() or (is_spoken and is_ideographic(piece.text)):
            words.append(piece)
        else:
            last = words[-1]
            words[-1] = Word(
                last.start, piece.end if is_spoken else last.end, last.text + piece.text
            )
    return (replace(w, text=w.text.strip()) for w in words if w.text.strip("♪♫ \n"))


def _rejoin_openers(words: list[Word]) -> Iterator[Word]:
    """Whisper pins a sentence's first word to any noise before it. Move it to its sentence."""
    opens = True
    for index, (word, after) in enumerate(pairwise(words)):
        closes = ends_sentence(word.text, after.text)
        may_pause = closes or (index > 0 and not word.text[-1].isalnum())
        if opens and not may_pause and after.start - word.end > _STRANDED_SECONDS:
            word = Word(round(after.start - _OPENER_SECONDS, 3), after.start, word.text)
        yield word
        opens = closes
    yield from words[-1:]


def _lines(words: list[Word]) -> Iterator[Cue]:
    line: list[Word] = []
    for word, after in zip(words, [*words[1:], None], strict=True):
        line.append(word)
        if (
            after is None
            or ends_sentence(word.text, after.text)
            or after.end - line[0].start > _LINE_SECONDS
        ):
            yield Cue(line[0].start, word.end, join_words(line), tuple(line))
            line = []
