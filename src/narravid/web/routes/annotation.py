"""Annotation by iVQA's protocol. No route returns an answer, so that answers stay independent."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal, get_args

from fastapi import APIRouter

from narravid.corpus.annotations import Stage
from narravid.corpus.labels import Subject
from narravid.evaluation import annotating
from narravid.web.routes.shapes import Body
from narravid.web.site import TheSite

router = APIRouter(prefix="/annotation", tags=["annotation"])


class Skipping(Body):
    rater: str
    subject: Subject


class Answering(Skipping):
    reply: annotating.Reply


class Asking(Answering):
    question: str


@dataclass(frozen=True)
class Offer:
    """`subject` is None when nothing is left for this person."""

    subject: Subject | None
    split: str | None


@dataclass(frozen=True)
class Progress:
    questions: dict[Stage, int]
    finished_by_split: dict[str, int]


@router.get("")
def progress(site: TheSite) -> Progress:
    """How many questions are open, finished, and dropped for each reason."""
    with site.corpus.open() as corpus:
        annotations = corpus.annotations()
        finished = [a.subject.video_id for a in annotations if a.stage == "finished"]
        splits = {video.id: video.split for video in corpus.videos(set(finished))}
    stages = Counter(annotation.stage for annotation in annotations)
    return Progress(
        {stage: stages[stage] for stage in get_args(Stage)},
        Counter(map(splits.__getitem__, finished)),
    )


@router.get("/next")
def offer(site: TheSite, rater: str, task: Literal["ask", "answer"]) -> Offer:
    """A clip to ask about, or a question to answer."""
    videos = site.surveyor.latest().videos
    with site.corpus.open() as corpus:
        if task == "ask":
            subject = annotating.next_clip(corpus, videos, rater)
        else:
            subject = annotating.next_question(corpus, rater, site.in_hand)
        return Offer(subject, corpus.videos([subject.video_id])[0].split if subject else None)


@router.post("/questions", status_code=204)
def ask(site: TheSite, body: Asking) -> None:
    """Ask a question about a clip that was offered, and give its first answer."""
    with site.corpus.open() as corpus:
        annotating.add_question(corpus, body.subject, body.question, body.rater, body.reply)


@router.post("/answers", status_code=204)
def answer(site: TheSite, body: Answering) -> None:
    """Answer a question that was offered, or change one's answer."""
    with site.corpus.open() as corpus:
        annotating.add_answer(corpus, body.subject, body.rater, body.reply)


@router.post("/skips", status_code=204)
def skip(site: TheSite, body: Skipping) -> None:
    """Pass over a clip or a question."""
    with site.corpus.open() as corpus:
        annotating.skip(corpus, body.subject, body.rater)
