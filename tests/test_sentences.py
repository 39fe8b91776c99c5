"""Sentence timing and span arithmetic."""

from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from narravid.narration.sentences import split_sentences
from narravid.narration.words import timed_words
from narravid.records import Cue, Word
from narravid.spans import divide, gaps, rows_in


def sentences(cues, duration=100.0, max_seconds=20.0):
    words = timed_words(cues, duration)
    found = split_sentences(words, duration, max_pause_seconds=2, max_seconds=max_seconds)
    return [(cue.start, cue.end, cue.text) for cue in found]


def spoken(*words):
    words = tuple(Word(*word) for word in words)
    return Cue(words[0].start, words[-1].end + 5, " ".join(word.text for word in words), words)


def test_a_sentence_across_two_cues_keeps_its_outer_times():
    cues = [Cue(0.0, 2.0, "Fold the dough"), Cue(2.0, 3.5, "in half.")]
    assert sentences(cues) == [(0.0, 3.5, "Fold the dough in half.")]


def test_a_sentence_is_timed_by_its_own_words_not_by_its_cue():
    cue = spoken((1, 1.5, "Stir."), (2, 2.2, "Then"), (2.2, 3, "wait."))
    assert sentences([cue]) == [(1, 1.5, "Stir."), (2, 3, "Then wait.")]


def test_a_long_pause_ends_a_clip():
    cue = spoken((0, 1, "Take"), (1, 2, "this"), (5, 6, "away."))
    assert sentences([cue]) == [(0, 2, "Take this"), (5, 6, "away.")]


def test_an_overlong_sentence_is_cut_at_its_comma():
    cue = spoken(*((n, n + 1, "stir," if n == 12 else "stir") for n in range(24)))
    assert [span[:2] for span in sentences([cue])] == [(0, 13), (13, 24)]


@pytest.mark.parametrize(
    "text",
    [
        "Ask Dr. Lee about it.",
        "Add 2.5 tsp. of salt.",
        "Start at 5 p.m. and wait... then stir.",
        "Use a 3 in. nail, see fig. 3 and vol. 2 there.",
        '"Is it ready?" she asked.',
        "Ask J. K. Rowling or the U.S. Army.",
        "1. Crack the eggs.",
        "ADD 2 TSP. OF SALT AND 4 OZ. OF MILK.",
        "It is done. . . or not.",
        "Il dit « bonjour. »",
        "Go to www.example.org now.",
    ],
)
def test_not_every_dot_ends_a_sentence(text):
    assert [found for *_, found in sentences([Cue(0, 4, f"{text} Next.")])] == [text, "Next."]


def test_sentences_in_lower_case_end_at_their_full_stops():
    assert len(sentences([Cue(0, 4, "fold it. then stir.")])) == 2


def test_a_line_left_on_screen_is_one_clip():
    assert sentences([Cue(0, 60, "Now let the dough rest.")]) == [
        (0, 10, "Now let the dough rest.")
    ]


times = st.integers(0, 60_000).map(lambda milliseconds: milliseconds / 1000)
durations = times.filter(lambda seconds: seconds > 0)
texts = st.lists(st.sampled_from(["a", "stir", "bowl,", "done.", "why?"]), min_size=1, max_size=30)


@st.composite
def cues(draw):
    start, words = draw(times), draw(texts)
    if draw(st.booleans()):
        return Cue(start, start + draw(times), " ".join(words))
    return spoken(*((start + n / 1e5, start + draw(times), word) for n, word in enumerate(words)))


@given(st.lists(cues(), max_size=8), durations, st.integers(1, 30))
def test_every_word_appears_once_in_order_inside_its_video(cues, duration, max_seconds):
    cues.sort(key=lambda cue: cue.start)
    found = sentences(cues, duration, max_seconds)
    said = [word for cue in cues if cue.start < duration for word in cue.text.split()]
    assert [word for *_, text in found for word in text.split()] == said
    assert all(0 <= start < end <= duration for start, end, _ in found)
    assert all(end - start <= max_seconds + 1e-6 for start, end, _ in found)
    assert all(one[0] <= other[0] for one, other in pairwise(found))


@given(times, durations, st.sampled_from([1.0, 1.5]), st.integers(1, 100))
def test_a_span_has_the_rows_sampled_in_it_and_never_none(start, length, rate, count):
    rows = list(rows_in(start, start + length, rate=rate, row_count=count))
    sampled = [row for row in range(count) if start * rate <= row + 0.5 < (start + length) * rate]
    assert rows == sampled or (not sampled and len(rows) == 1 and 0 <= rows[0] < count)


@given(st.lists(st.tuples(times, durations), max_size=6), durations, times)
def test_a_moment_is_in_a_span_or_else_in_one_window_of_a_gap(spans, duration, moment):
    spans = [(start, start + length) for start, length in spans]
    windows = [part for gap in gaps(spans, duration) for part in divide(*gap, max_seconds=5)]
    is_free = moment < duration and not any(start <= moment < end for start, end in spans)
    assert sum(start <= moment < end for start, end in windows) == is_free
    assert all(0 < end - start <= 5.002 for start, end in windows)
