"""Making a benchmark by iVQA's protocol: what each person is offered, and what they may give."""

import random
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest

from narravid.corpus import Corpus
from narravid.corpus.annotations import (
    ANSWERS_PER_QUESTION,
    Annotation,
    plain_answer,
    read_annotations,
)
from narravid.corpus.labels import Confidence, Label, Subject, rater_named
from narravid.errors import UsageError
from narravid.evaluation.audit_samples import can_be_labelled
from narravid.filtering import SPLITS
from narravid.query.wording import checked_text
from narravid.records import Video

MIN_CLIP_SECONDS, MAX_CLIP_SECONDS = 7, 30
MAX_ANSWER_WORDS = 4


@dataclass(frozen=True)
class Reply:
    answer: str
    confidence: Confidence
    needs_no_video: bool = False


def next_question(corpus: Corpus, rater: str, in_hand: dict[str, Subject]) -> Subject | None:
    """An open question that this person has not met: the one that is nearest to being finished.

    `in_hand` keeps each person's last offer. A question that enough others are answering comes
    last, since a sixth answer is wasted. It does come, since they may have left.
    """
    name, met = rater_named(rater), _met_by(corpus, rater)
    waiting = [a for a in corpus.annotations() if a.stage == "open" and a.subject not in met]
    in_hand.pop(name, None)
    coming = Counter(in_hand.copy().values())

    def need(annotation: Annotation) -> tuple[bool, int]:
        given = len(annotation.answers)
        return given + coming[annotation.subject] < ANSWERS_PER_QUESTION, given

    if not waiting:
        return None
    in_hand[name] = question = max(waiting, key=need).subject
    return question


def next_clip(corpus: Corpus, videos: Sequence[Video], rater: str) -> Subject | None:
    """A clip that has no question yet. The test split comes first, as no model trains on it."""
    asked = [annotation.subject for annotation in corpus.annotations()]
    taken = {(s.video_id, s.start) for s in chain(asked, _met_by(corpus, rater))}
    for split in SPLITS:
        usable = [
            v for v in videos if v.split == split and can_be_labelled(v) and not v.duplicate_of
        ]
        # Each person has an order of their own, so that two are seldom offered one clip.
        random.Random(rater_named(rater)).shuffle(usable)
        for id, start, end in _in_turns(usable):
            if (id, start) not in taken and (footage := corpus.footage([id])):
                return Subject(id, footage[id], start, end)
    return None


def add_question(corpus: Corpus, clip: Subject, question: str, rater: str, reply: Reply) -> None:
    """Store a question with its author's answer, the first of the five."""
    videos = corpus.videos([clip.video_id])
    if not videos or corpus.footage([clip.video_id]) != {clip.video_id: clip.footage}:
        raise UsageError(f"the video {clip.video_id} has changed or gone: take another clip")
    is_inside = clip.start >= 0 and clip.end <= (videos[0].duration or 0)
    if not (is_inside and MIN_CLIP_SECONDS <= clip.end - clip.start <= MAX_CLIP_SECONDS):
        raise UsageError(f"a clip is from {MIN_CLIP_SECONDS} to {MAX_CLIP_SECONDS} s of its video")
    asked = replace(clip, text=checked_text(question, "the question"))
    corpus.labels.put(_answer(asked, rater, reply))


def add_answer(corpus: Corpus, question: Subject, rater: str, reply: Reply) -> None:
    stored = read_annotations(corpus.labels, [question.video_id])
    if all(annotation.subject != question for annotation in stored):
        raise UsageError("nobody has asked this question")
    corpus.labels.put(_answer(question, rater, reply))


def skip(corpus: Corpus, subject: Subject, rater: str) -> None:
    """Do not offer a clip or a question to this person again."""
    corpus.labels.put(Label("skip", subject, rater_named(rater)))


def _answer(question: Subject, rater: str, reply: Reply) -> Label:
    typed = checked_text(reply.answer, "the answer")
    if not plain_answer(typed) or len(typed.split()) > MAX_ANSWER_WORDS:
        raise UsageError(f"an answer has from 1 to {MAX_ANSWER_WORDS} words")
    return Label(
        "answer", question, rater_named(rater), typed, reply.confidence, reply.needs_no_video
    )


def _met_by(corpus: Corpus, rater: str) -> set[Subject]:
    name = rater_named(rater)
    return {met.subject for met in corpus.labels.labels("answer", "skip") if met.rater == name}


def _in_turns(videos: Sequence[Video]) -> Iterator[tuple[str, float, float]]:
    """Every video's first clip, then every video's second, and so on."""
    started = []
    for video in videos:
        started.append(clips := _clips_of(video))
        if first := next(clips, None):
            yield first
    yield from filter(None, chain.from_iterable(zip_longest(*started)))


def _clips_of(video: Video) -> Iterator[tuple[str, float, float]]:
    """Whole seconds, as in iVQA's files. They do not overlap, and their order is seeded."""
    draw, spans, start, length = random.Random(video.id), [], 0, int(video.duration or 0)
    while length - start >= MIN_CLIP_SECONDS:
        end = min(length, start + draw.randint(MIN_CLIP_SECONDS, MAX_CLIP_SECONDS))
        spans.append((video.id, float(start), float(end)))
        start = end
    draw.shuffle(spans)
    yield from spans
