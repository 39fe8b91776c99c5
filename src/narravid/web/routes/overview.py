"""The corpus as a whole."""

from fastapi import APIRouter

from narravid.records import Video
from narravid.web.routes.shapes import Page, Paging
from narravid.web.site import TheSite
from narravid.web.survey import Overview

router = APIRouter(tags=["overview"])


@router.get("/overview")
def overview(site: TheSite) -> Overview:
    """The papers' statistics."""
    return site.surveyor.latest().overview


@router.get("/duplicates")
def duplicates(site: TheSite, window: Paging) -> Page[list[Video]]:
    """Groups of videos with the same footage, the original first."""
    return window.of(site.surveyor.latest().duplicates)


@router.get("/problems")
def problems(site: TheSite, window: Paging) -> Page[Video]:
    """The videos that failed, and then those with something to know about them."""
    return window.of(site.surveyor.latest().troubled)
