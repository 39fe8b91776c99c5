"""Videos, their records, and what can be asked of one."""

from typing import Annotated

from fastapi import APIRouter
from pydantic import Field

from narravid.corpus import Corpus
from narravid.limits import MAX_STEPS
from narravid.query.ask import Answer, ask
from narravid.query.hits import Hit
from narravid.query.locate import locate
from narravid.records import Clip, Triplet, Video
from narravid.settings import SearchBy
from narravid.web.routes.shapes import Body, Page, Paging, no_video
from narravid.web.site import TheSite

router = APIRouter(prefix="/videos", tags=["videos"])


class Steps(Body):
    steps: Annotated[list[str], Field(max_length=MAX_STEPS)]
    by: SearchBy = "both"


class Question(Body):
    question: str
    span: tuple[float, float] | None = None


@router.get("")
def videos(site: TheSite, window: Paging, q: str = "") -> Page[Video]:
    """The videos in order of id: all, or those with `q` in their id or title."""
    found = site.surveyor.latest().videos
    if wanted := q.strip().casefold():
        found = [
            video for video in found if wanted in f"{video.id}\n{video.title or ''}".casefold()
        ]
    return window.of(found)


@router.get("/{id}")
def video(site: TheSite, id: str) -> Video:
    """What is known of a video, and how its build went."""
    with site.corpus.open() as corpus:
        return _video(corpus, id)


@router.get("/{id}/clips")
def clips(site: TheSite, window: Paging, id: str) -> Page[Clip]:
    """The transcript, with each clip's visibility."""
    with site.corpus.open() as corpus:
        return window.of(list(corpus.clips([_video(corpus, id).id])))


@router.get("/{id}/triplets")
def triplets(site: TheSite, window: Paging, id: str, with_rejected: bool = False) -> Page[Triplet]:
    """The generated questions. A rejected one names the first check that it failed."""
    with site.corpus.open() as corpus:
        return window.of(
            list(corpus.triplets([_video(corpus, id).id], with_rejected=with_rejected))
        )


@router.post("/{id}/locate")
def place_steps(site: TheSite, id: str, body: Steps) -> list[Hit]:
    """A span for each step, in their order."""
    found = video(site, id)
    return locate(site.corpus.folder, found.id, body.steps, by=body.by, model=site.model)


@router.post("/{id}/ask")
def answer_question(site: TheSite, id: str, body: Question) -> list[Answer]:
    """Answers, best first, each with the span of its evidence."""
    found = video(site, id)
    with site.answering:
        return ask(
            site.corpus.folder, found.id, body.question, span=body.span, model=site.vqa_model
        )


def _video(corpus: Corpus, id: str) -> Video:
    """By id alone: a path or a file name, which the library would take, is no video here."""
    if not (found := corpus.videos([id])):
        raise no_video(id)
    return found[0]
