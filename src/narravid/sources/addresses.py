"""Ids and web addresses: telling them apart, and keeping their credentials out of sight."""

import re
from pathlib import PurePosixPath
from urllib.parse import unquote, urlsplit

from narravid.sources.names import VIDEO_EXTENSIONS

YOUTUBE_HOST = "www.youtube.com"
HIDDEN = "***"

# `Path` leaves one slash of the two.
_ADDRESS = re.compile(r"(https?):/+(?=[^/\s])", re.IGNORECASE)
_YOUTUBE = re.compile(
    r"(?:https?:/+)?(?:(?:www|m|music)\.)?"
    r"(?:youtu\.be/|youtube(?:-nocookie)?\.com/(?:watch/?\?(?:[^#]*&)?v=|(?:embed|shorts|live|v)/))"
    r"([\w-]{11})(?![\w-])",
    re.IGNORECASE | re.ASCII,
)
_ID = re.compile(r"([\w-]{1,100})(?:\.(\w+))?", re.ASCII)
_USER = re.compile(r"(?<=://)[^/\s]*(?=@)")
_SECRET_FIELD = re.compile(
    r"(?<=[?&;#])("
    r"(?:[\w.-]*[_.-])?(?:auth|authorization|hmac|jwt|key|pass|policy|pw|pwd|session|l?sig)="
    r"|[\w.-]*(?:accesskey|apikey|credential|passw|secret|session_?id|signature|token)[\w.-]*="
    r")[^&#\s'\"]+",
    re.IGNORECASE,
)


def as_id(text: str) -> str | None:
    """The id that a list's entry gives, alone or as a video's file name."""
    match = _ID.fullmatch(text)
    if match and (match[2] is None or match[2].lower() in VIDEO_EXTENSIONS):
        return match[1]
    return None


def as_address(text: str) -> str | None:
    """The web address that a text is, or for any of YouTube's addresses of a video, its id."""
    if match := _YOUTUBE.match(text):
        return match[1]
    if match := _ADDRESS.match(text):
        address = f"{match[1].lower()}://{text[match.end() :].strip()}"
        return address if host_of(address) else None
    return None


def is_address(name: str) -> bool:
    """Tell apart what `as_id` and `as_address` return."""
    return ":" in name


def host_of(address: str) -> str:
    try:
        return urlsplit(address).netloc.rpartition("@")[2].lower()
    except ValueError:
        return ""


def stem_of(address: str) -> str:
    """What an address calls its video."""
    parts = urlsplit(address)
    if named := re.search(r"(?:^|&)(?:v|id)=([^&]+)", parts.query):
        return unquote(named[1])
    return PurePosixPath(unquote(parts.path)).stem or parts.hostname or "video"


def without_credentials(text: str) -> str:
    """An address, or a message that quotes some, with users, tokens and signatures `HIDDEN`."""
    return _SECRET_FIELD.sub(rf"\1{HIDDEN}", _USER.sub(HIDDEN, text))
