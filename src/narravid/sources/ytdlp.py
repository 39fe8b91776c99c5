"""All that touches yt-dlp. It runs in a child process, which can be ended at a deadline."""

import io
import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

from narravid.download_settings import SiteOptions
from narravid.errors import Cause, Problem
from narravid.sources.addresses import host_of, without_credentials
from narravid.sources.cookies import read_cookies
from narravid.sources.refusals import Refusal, cause_of, seconds_until
from narravid.sources.sites import pause_for
from narravid.sources.tracks import Info
from narravid.workers import waiting

log = logging.getLogger(__name__)

_STALL_SECONDS = 20
_MAX_MESSAGE_CHARACTERS = 300
# Looking a video up takes several requests, and so does a search.
_REQUESTS_PER_PAUSE = 16
_UNFINISHED = ("is_live", "is_upcoming")


class Client:
    """Turns yt-dlp's failures into `Refusal`s, and keeps secrets out of its messages."""

    def __init__(self, options: SiteOptions) -> None:
        with waiting("loading yt-dlp"):
            from yt_dlp import YoutubeDL

        self._options = options
        self._warned: set[str] = set()
        self._ydl = YoutubeDL(
            {
                "logger": self,
                "color": "no_color",
                "noprogress": True,
                "noplaylist": True,
                "extract_flat": "in_playlist",
                # Streams are chosen afterwards, among all that are listed.
                "format": lambda _: [{}],
                # Its own retries would neither keep our pace nor honour Retry-After.
                "extractor_retries": 0,
                "skip_unavailable_fragments": False,
                "socket_timeout": _STALL_SECONDS,
                "geo_bypass": False,
                "cookiefile": io.StringIO(read_cookies(options.cookies)),
                "proxy": options.proxy or None,
            }
        )
        # yt-dlp's errors do not always carry the answer that caused them.
        self._send, self._ydl.urlopen = self._ydl.urlopen, self._send_and_watch
        self._refused: Any = None

    def look_up(self, address: str, *, with_captions: bool) -> Info:
        """What a site says of one video. Some list their captions only when asked to."""
        info = self._extract(address, most=1, with_captions=with_captions)
        if "entries" in info:
            raise Refusal(Cause.NO_VIDEO_STREAM, "a playlist or a channel: list its videos instead")
        if info.get("live_status") in (*_UNFINISHED, "post_live"):
            raise Refusal(Cause.DOWNLOAD_FAILED, "a live stream that has not ended")
        return info

    def search(self, query: str, most: int) -> list[Info]:
        """The results in order. One that is still live, or yet to begin, is blank."""
        entries = self._extract(query, most, is_search=True).get("entries") or ()
        return [e if e and e.get("live_status") not in _UNFINISHED else {} for e in entries]

    def save(self, info: Info, track: Info, path: Path, *, is_captions: bool = False) -> None:
        """Download one stream or caption track to just this path, going on from any part of it."""
        if track.get("data") is not None:
            path.write_text(track["data"], encoding="utf-8")
            return
        # A video's own keys describe the stream that yt-dlp would have picked.
        shared = {key: info.get(key) for key in ("id", "title", "http_headers")}
        try:
            with self._refusals():
                is_done, _ = self._ydl.dl(str(path), shared | track, subtitle=is_captions)
        except Refusal as refusal:
            # The site has just said that the video is there, so no failure here is final.
            if not refusal.problem.cause.is_pending:
                refusal.problem = Problem(Cause.DOWNLOAD_FAILED, refusal.problem.message)
            raise
        if not is_done:
            raise Refusal(Cause.DOWNLOAD_FAILED, "the download did not finish")

    def warning(self, message: str) -> None:
        """Only a missing JavaScript runtime is the user's to mend."""
        if "JavaScript runtime" in message and message not in self._warned:
            self._warned.add(message)
            log.warning("%s", self._scrubbed(message))

    def debug(self, message: str) -> None:
        """These quote signed addresses. An error is raised as well."""

    error = debug

    def _extract(
        self, address: str, most: int, *, with_captions: bool = False, is_search: bool = False
    ) -> Info:
        self._ydl.params.update(
            playlistend=most,
            sleep_interval_requests=pause_for(address, self._options) / _REQUESTS_PER_PAUSE,
            writesubtitles=with_captions,
            writeautomaticsub=with_captions,
            # A page that comes back empty would otherwise end the results with only a warning.
            extractor_args={"youtube": {"raise_incomplete_data": ["true"]}} if is_search else {},
        )
        with self._refusals():
            info: Info = self._ydl.extract_info(address, download=False)
        return info

    def _send_and_watch(self, request: Any) -> Any:
        try:
            return self._send(request)
        except Exception as error:
            if not (self._refused and self._refused.status == 429):
                self._refused = getattr(error, "response", None)
            raise

    @contextmanager
    def _refusals(self) -> Iterator[None]:
        self._refused = None
        try:
            yield
        except Exception as error:  # extractors raise anything, and any message may hold a secret
            # The advice after a region's refusal is to get around it.
            message, answer = str(error).partition("You might want to use a VPN")[0], self._refused
            cause = Cause.BLOCKED if answer and answer.status == 429 else cause_of(message)
            refusal = Refusal(cause, _short(self._scrubbed(message)))
            if answer:
                refusal.status = answer.status
                refusal.wait_seconds = seconds_until(answer.headers.get("Retry-After"))
            raise refusal from None

    def _scrubbed(self, message: str) -> str:
        # Libraries quote a proxy in many spellings, so no such message is passed on.
        if proxy := self._options.proxy:
            host = host_of(f"//{proxy.split('://')[-1]}").partition(":")[0]
            if re.search(f"proxy|socks|host='{re.escape(host)}'", message, re.IGNORECASE):
                return "the request through the proxy failed"
        return without_credentials(message)


client = cache(Client)


def _short(message: str) -> str:
    message = re.sub(r"^ERROR:\s+(\[[\w:]+\] (\S*: )?)?| ?\(caused by .*", "", message)
    return " ".join(message.split())[:_MAX_MESSAGE_CHARACTERS]
