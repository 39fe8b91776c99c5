"""Search, by words and by example."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial

from fastapi import APIRouter

from narravid.corpus import Corpus
from narravid.corpus.lookups import source_facts
from narravid.query.hits import Hit
from narravid.query.search import search_in, similar_in
from narravid.settings import SearchBy
from narravid.web.routes.shapes import Paging, Seconds, Window
from narravid.web.site import TheSite

router = APIRouter(tags=["search"])

# The first pages come from the quickest search, and the others from one ten times as deep.
_QUICK_HITS, _MOST_HITS = 48, 480


@dataclass(frozen=True, slots=True)
class TitledHit(Hit):
    title: str | None


@dataclass(frozen=True)
class Hits:
    items: list[TitledHit]
    offset: int
    has_more: bool


@router.get("/search")
def search(site: TheSite, window: Paging, q: str, by: SearchBy = "both") -> Hits:
    """The moments that show or say something, best first."""
    with site.corpus.open() as corpus:
        find = partial(search_in, corpus, q, by=by, model=site.model, progress=False)
        return _page(corpus, find, window)


@router.get("/similar")
def similar(site: TheSite, window: Paging, video: str, start: Seconds, end: Seconds) -> Hits:
    """The moments of other videos that look like a span."""
    with site.corpus.open() as corpus:
        return _page(corpus, partial(similar_in, corpus, video, start, max(start, end)), window)


def _page(corpus: Corpus, find: Callable[..., list[Hit]], window: Window) -> Hits:
    """A deeper search may rank otherwise. It only adds to the quick one, so no hit comes twice."""
    hits = find(k=_QUICK_HITS + 1)
    if len(hits) > _QUICK_HITS and window.offset + window.limit > _QUICK_HITS:
        shown = {(hit.video_id, hit.start, hit.end) for hit in hits}
        hits += [h for h in find(k=_MOST_HITS) if (h.video_id, h.start, h.end) not in shown]
    page = window.of(hits[:_MOST_HITS])
    titles = source_facts(corpus, {hit.video_id for hit in page.items}, "title")
    items = [TitledHit(**asdict(hit), title=titles[hit.video_id]) for hit in page.items]
    return Hits(items, page.offset, page.offset + len(items) < page.total)
