"""A user's cookie file. yt-dlp gets a copy, since it rewrites a file and quotes its bad lines."""

import re
from pathlib import Path

from narravid.errors import InputError, UsageError
from narravid.textfiles import read_text

_HEADER = "# Netscape HTTP Cookie File"
# Domain, whether it covers subdomains, path, whether it is secure, expiry, name and value.
_COOKIE = re.compile(
    r"(?:#HttpOnly_)?(?:\.[^\t]+\tTRUE|[^.\t][^\t]*\tFALSE)"
    r"\t[^\t]*\t[^\t]*\t(?:[0-9]+(?:\.[0-9]+)?)?\t[^\t]*\t[^\t]*"
)


def read_cookies(path: str) -> str:
    """The cookies in Netscape format; none without a path."""
    try:
        lines = read_text(Path(path)).split("\n") if path else []
    except InputError as error:
        # The user may have given the cookies themselves, so the value is not repeated.
        reason = getattr(error.__cause__, "strerror", None) or error.problem.message
        raise UsageError(f"cannot read the cookie file: {reason}") from None
    cookies = []
    for number, line in enumerate(lines, 1):
        if line.strip() and not re.match("#(?!HttpOnly_)", line):
            if not _COOKIE.fullmatch(line):
                raise UsageError(f"line {number} of the cookie file is not in Netscape format")
            cookies.append(line)
    return "\n".join([_HEADER, *cookies, ""])
