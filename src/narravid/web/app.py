"""The application: the API's routes, the page's files, and errors as JSON."""

import mimetypes
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.staticfiles import StaticFiles
from starlette.types import ASGIApp

from narravid.console import printable
from narravid.errors import InputError, ModelError, NarravidError, UsageError
from narravid.web.guard import Access, Guard
from narravid.web.routes import annotation, audits, media, overview, search, videos
from narravid.web.site import Site

_STATIC = Path(__file__).parent / "static"
_VIEWS = (
    *("/", "/videos", "/videos/{id}", "/overview"),
    *("/audits", "/audits/{id}", "/audits/{id}/findings", "/annotate"),
)
_STATUSES: dict[type, int] = {UsageError: 400, InputError: 422, ModelError: 503}

# Windows's registry may call it plain text, which a browser refuses to run.
mimetypes.add_type("text/javascript", ".js")


def create_app(site: Site, access: Access) -> ASGIApp:
    app = FastAPI(
        title="narravid",
        version=version("narravid"),
        openapi_url="/api/openapi.json",
        # These pages load their scripts from another host.
        docs_url=None,
        redoc_url=None,
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
        exception_handlers={
            NarravidError: _failure,
            OSError: _failure,
            RequestValidationError: _bad_request,
        },
    )
    app.state.site = site
    for routes in (search, videos, media, overview, audits, annotation):
        app.include_router(routes.router, prefix="/api")
    for view in _VIEWS:
        app.add_api_route(view, _page, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=_STATIC))
    return Guard(app, access)


async def _page() -> FileResponse:
    return FileResponse(_STATIC / "index.html")


async def _failure(request: Request, error: Exception) -> JSONResponse:
    return JSONResponse({"detail": printable(error)}, _STATUSES.get(type(error), 409))


async def _bad_request(request: Request, error: RequestValidationError) -> JSONResponse:
    fault = error.errors()[0]
    # The place may end with a number, in a list or in a broken text, which names nothing.
    name = [part for part in fault["loc"] if isinstance(part, str)][-1]
    return JSONResponse({"detail": printable(f"{name}: {fault['msg']}")}, 400)
