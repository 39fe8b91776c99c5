"""A video's pictures. Only a file that the corpus names is served, and only if it is a video."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Query, Request
from fastapi.responses import FileResponse, Response

from narravid import ledger
from narravid.corpus.tables import SOURCES
from narravid.records import Media, Source
from narravid.web.playback import PART_SECONDS, Footage
from narravid.web.routes.shapes import Seconds, no_video
from narravid.web.site import TheSite

router = APIRouter(prefix="/videos/{id}", tags=["media"])


@dataclass(frozen=True)
class HowToPlay:
    """`file` if `is_direct`, and otherwise the `parts`. The last runs to the video's end."""

    duration: float
    is_direct: bool
    parts: int
    part_seconds: float


def _footage(
    site: TheSite,
    id: str,
    footage: Annotated[str | None, Query(description="A subject's: refuse any other.")] = None,
) -> Footage:
    with site.corpus.open() as corpus:
        source = dict(corpus.tables.records(SOURCES, Source, [id])).get(id)
        media = dict(corpus.tables.records(ledger.MEDIA, Media, [id])).get(id)
    if source is None:
        raise no_video(id)
    if source.file is None:
        raise HTTPException(404, "the corpus has no file for this video: build the video's folder")
    if media is None or not media.shape.width:
        raise HTTPException(404, "no build has opened this video yet, or it could not be read")
    if footage not in (None, media.digest):
        raise HTTPException(409, "another video has taken this one's place: pass over this item")
    return Footage.at(Path(source.file.path), media.shape)


ItsFootage = Annotated[Footage, Depends(_footage)]


@router.get("/playback")
async def playback(site: TheSite, footage: ItsFootage) -> HowToPlay:
    """Whether a browser plays the file itself, or needs converted parts."""
    is_direct = await site.playback.browser_type(footage) is not None
    return HowToPlay(footage.shape.duration, is_direct, footage.parts, PART_SECONDS)


@router.get("/file", response_class=FileResponse)
async def file(site: TheSite, footage: ItsFootage) -> FileResponse:
    """The file as it is, with range requests."""
    if (media_type := await site.playback.browser_type(footage)) is None:
        raise HTTPException(409, "browsers cannot play this file: fetch its parts")
    return FileResponse(footage.path, media_type=media_type)


@router.get("/parts/{number}", response_class=FileResponse)
async def part(site: TheSite, footage: ItsFootage, number: int, request: Request) -> Response:
    """A part as H.264 and AAC, with range requests. The first request converts it."""
    if not 0 <= number < footage.parts:
        raise HTTPException(404, f"the video's parts are 0 to {footage.parts - 1}")
    path = await site.playback.part(footage, number, request.is_disconnected)
    return FileResponse(path, media_type="video/mp4") if path else Response(status_code=204)


@router.get("/thumbnail", response_class=Response)
async def thumbnail(site: TheSite, footage: ItsFootage, t: Seconds = 0) -> Response:
    """A JPEG of the frame on screen at `t` seconds."""
    return Response(await site.playback.thumbnail(footage, t), media_type="image/jpeg")
