"""Who may ask, and what a browser may do with the answer."""

import os
import re
import secrets
import socket
from dataclasses import dataclass
from ipaddress import ip_address
from typing import Self

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from narravid.errors import UsageError

_MAX_BODY_BYTES = 4 * 2**20
_TOKEN = re.compile(r"[\w-]{16,}", re.ASCII)
# Any port, since an SSH tunnel may change it.
_LOOPBACK_HOST = re.compile(r"(localhost|127(\.\d+){3}|\[::1\])(:\d+)?", re.IGNORECASE)

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "media-src 'self'; connect-src 'self'; base-uri 'none'; form-action 'none'; "
        "frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    # Another corpus may be served at this address tomorrow.
    "Cache-Control": "private, no-cache",
}


@dataclass(frozen=True)
class Access:
    """Where the server listens, and the token that it asks for, if any."""

    host: str
    port: int
    token: str | None

    @classmethod
    def for_address(cls, host: str, port: int) -> Self:
        token = os.environ.get("NARRAVID_TOKEN") or None
        if token and not _TOKEN.fullmatch(token):
            raise UsageError("NARRAVID_TOKEN must be 16 or more letters, digits, - and _")
        if not ip_address(host).is_loopback:
            token = token or secrets.token_urlsafe(24)
        return cls(host, port, token)

    @property
    def address(self) -> str:
        host = socket.gethostname() if ip_address(self.host).is_unspecified else self.host
        home = f"http://{f'[{host}]' if ':' in host else host}:{self.port}/"
        return f"{home}?token={self.token}" if self.token else home

    @property
    def cookie(self) -> str:
        """A host's ports share their cookies."""
        return f"narravid-{self.port}"

    def accepts(self, token: str) -> bool:
        return self.token is not None and secrets.compare_digest(ascii(token), ascii(self.token))


@dataclass(frozen=True)
class Guard:
    app: ASGIApp
    access: Access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        request = Request(scope)
        answer = self._sign_in(request) or self._refusal(request) or self.app
        await answer(scope, receive, send_with_headers)

    def _sign_in(self, request: Request) -> Response | None:
        """Move the token from the address, which people share, to a cookie."""
        if not self.access.accepts(token := request.query_params.get("token", "")):
            return None
        response = RedirectResponse("/", 303)
        response.set_cookie(self.access.cookie, token, httponly=True, samesite="lax")
        return response

    def _refusal(self, request: Request) -> Response | None:
        headers, host = request.headers, request.headers.get("host", "")
        if self.access.token:
            bearer = headers.get("authorization", "").removeprefix("Bearer ")
            if not self.access.accepts(bearer or request.cookies.get(self.access.cookie, "")):
                return _refuse(401, "open the address that narravid serve printed, with its token")
        elif not _LOOPBACK_HOST.fullmatch(host):
            # Or a site could point its own name at this machine, and read everything.
            return _refuse(403, "this server answers only as localhost")
        if _is_from_another_site(request, host):
            return _refuse(403, "other sites may not use this server")
        if "transfer-encoding" in headers:
            return _refuse(411, "a request must state its length")
        if int(headers.get("content-length", 0)) > _MAX_BODY_BYTES:
            return _refuse(413, f"a request has at most {_MAX_BODY_BYTES:,} bytes")
        return None


def _is_from_another_site(request: Request, host: str) -> bool:
    """Following a link to the page is allowed. Pictures and videos are fetched without Origin."""
    if origin := request.headers.get("origin"):
        return origin not in (f"http://{host}", f"https://{host}")
    is_foreign = request.headers.get("sec-fetch-site") in ("cross-site", "same-site")
    return is_foreign and request.headers.get("sec-fetch-dest") != "document"


def _refuse(status: int, reason: str) -> Response:
    return JSONResponse({"detail": reason}, status)
