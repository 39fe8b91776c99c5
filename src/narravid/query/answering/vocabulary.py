"""A corpus's own answers."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence

from narravid.corpus import Corpus
from narravid.corpus.annotations import plain_answer
from narravid.formats.catalogue import IMPORTERS
from narravid.query.answering.rows import spread
from narravid.records import Triplet
from narravid.settings import Passing

MAX_ANSWERS = 4000
_PICTURE_REJECTIONS = ("answer_not_visible", "not_looked_at_yet")


def normal(answer: str) -> str:
    """No model here can tell answers apart by their case or spacing."""
    return " ".join(answer.lower().split())


def firsts(answers: Iterable[str], count: int, *, are_offered: bool) -> list[int]:
    """The places of the first `count` that differ.

    "A bowl" and "the bowl" are one, unless the user offered both.
    """
    places: dict[str, int] = {}
    for place, answer in enumerate(answers):
        places.setdefault(answer if are_offered else plain_answer(answer), place)
        if len(places) == count:
            break
    return list(places.values())


def given_answers(question: Triplet) -> list[str]:
    return [normal(answer) for answer in question.answers or [question.answer]]


def is_passing(rejection: str | None, passing: Passing) -> bool:
    allowed = (None, *_PICTURE_REJECTIONS) if passing == "before-picture" else (None,)
    return passing == "all" or rejection in allowed


def triplets_of(corpus: Corpus, video_ids: Collection[str], passing: Passing) -> Iterator[Triplet]:
    triplets = corpus.triplets(video_ids, with_rejected=True)
    return (triplet for triplet in triplets if is_passing(triplet.rejection, passing))


def sample_of(video_ids: Sequence[str], limit: int) -> list[str]:
    """The commonest answers of a million videos are those of some thousands."""
    return [video_ids[number] for number in spread(len(video_ids), limit)]


def count_answers(questions: Iterable[Triplet]) -> Counter[str]:
    return Counter(answer for q in questions for answer in given_answers(q) if answer)


def vocabulary_of(questions: Iterable[Triplet], benchmarks: Collection[str] = ()) -> list[str]:
    """The commonest first, and equals in the order in which they first appear."""
    counts = count_answers(questions).most_common()
    twice = [answer for answer, count in counts if count > 1]
    if twice and any(IMPORTERS[n].keeps_repeated_answers for n in IMPORTERS if n in benchmarks):
        return twice
    return [answer for answer, _ in counts[:MAX_ANSWERS]]
