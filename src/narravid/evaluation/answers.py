"""Judging guesses: accuracy, iVQA's partial credit, the quartiles, and what needs no video."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import islice, product

import numpy as np

from narravid.evaluation.intervals import Outcomes
from narravid.models.words import split_words
from narravid.query.answering.vocabulary import count_answers, given_answers, normal
from narravid.records import Triplet

TOPS = {"top1": 1, "top10": 10}
# For each question, its likeliest answers in order.
Guesses = Sequence[Sequence[str]]

_QUESTION_WORDS = ("what", "who", "where", "when", "why", "how", "which")


def credits(question: Triplet) -> dict[str, float]:
    """What each answer earns. Of several people, two must have given it for the full point."""
    given = given_answers(question)
    return {a: min(count / min(2, len(given)), 1) for a, count in Counter(given).items()}


def candidates(question: Triplet) -> Sequence[str]:
    return list(dict.fromkeys(map(normal, question.choices)))


def accuracy(questions: Sequence[Triplet], guesses: Guesses, k: int) -> Outcomes:
    """In percent: the most that any of the first `k` guesses earns."""
    earned = (
        max((worth.get(guess, 0) for guess in own[:k]), default=0)
        for worth, own in zip(map(credits, questions), guesses, strict=True)
    )
    return _outcomes(questions, earned)


def chance(questions: Sequence[Triplet], vocabulary: Sequence[str], k: int) -> Outcomes:
    """The expected accuracy of a random order."""
    known = frozenset(vocabulary)

    def expected(question: Triplet) -> float:
        offered = set(candidates(question)) or known
        worths = sorted((w for a, w in credits(question).items() if a in offered), reverse=True)
        total, all_missed = 0.0, 1.0
        for number, worth in enumerate(worths):
            is_drawn = min(1, k / (len(offered) - number))
            total += all_missed * is_drawn * worth
            all_missed *= 1 - is_drawn
        return total

    return _outcomes(questions, map(expected, questions))


def commonest(questions: Sequence[Triplet], known: Sequence[Triplet]) -> Guesses:
    """The answers most often given to other videos' questions that begin with the same word."""
    groups = defaultdict(list)
    for question in known:
        for word, video_id in product([_first_word(question), None], [question.video_id, None]):
            groups[word, video_id].append(question)

    @lru_cache(maxsize=256)
    def counts(word: str | None, without: str | None) -> Counter[str]:
        """The commonest first."""
        own = count_answers(groups.get((word, without), []))
        return Counter(dict((counts(word, None) - own if without else own).most_common()))

    def guess(question: Triplet) -> list[str]:
        keys = ((word, question.video_id) for word in (_first_word(question), None))
        found = (counts(word, id if (word, id) in groups else None) for word, id in keys)
        given = next(filter(None, found), Counter[str]())
        choices = sorted(candidates(question), key=lambda choice: -given[choice])
        return choices or list(islice(given, TOPS["top10"]))

    return list(map(guess, questions))


def type_of(question: Triplet) -> str:
    word = _first_word(question)
    return question.type or (word if word in _QUESTION_WORDS else "other")


def quartiles(answers: Sequence[str]) -> list[list[str]]:
    """Each takes the commonest answers left until it has a quarter. The last may stay empty."""
    groups: list[list[str]] = [[], [], [], []]
    number = held = 0
    for answer, count in Counter(answers).most_common():
        groups[number].append(answer)
        if (held := held + count) >= len(answers) / 4 and number < 3:
            number, held = number + 1, 0
    return groups


def by_quartile(questions: Sequence[Triplet], guesses: Guesses) -> list[Outcomes]:
    """Each answer that earns a full point is an item, and a hit only if it is the first guess."""
    items = [
        (question, answer, answer in own[:1])
        for question, own in zip(questions, guesses, strict=True)
        for answer, worth in credits(question).items()
        if worth == 1 and not question.choices
    ]
    groups = map(set, quartiles([answer for _, answer, _ in items]))
    parts = ([item for item in items if item[1] in group] for group in groups)
    return [_outcomes([q for q, _, _ in own], (hit for _, _, hit in own)) for own in parts]


def _first_word(question: Triplet) -> str:
    return "".join(split_words(question.question.lower())[:1])


def _outcomes(questions: Sequence[Triplet], shares: Iterable[float]) -> Outcomes:
    return Outcomes([q.video_id for q in questions], 100 * np.fromiter(shares, np.float64))
