"""What a site's refusal means. Most of the wording is YouTube's own, and can change."""

import re
import time
from email.utils import parsedate_to_datetime

from narravid.errors import Cause, InputError

# Order matters: a rate limit's message can begin with "Video unavailable", and those for bots,
# age and private videos all say "Sign in".
_CAUSES = {
    r"try again later|rate-limited by youtube|not a bot|captcha challenge"
    r"|ip is likely being blocked|http error 429": Cause.BLOCKED,
    r"confirm your age|age-restricted": Cause.RESTRICTED,
    r"private video|video is private": Cause.DEAD,
    r"members-only|join this channel|in your country|geo restriction": Cause.RESTRICTED,
    r"live event will begin|premieres in|processing this video": Cause.DOWNLOAD_FAILED,
    # These refuse a client or a request, and come for live videos too.
    r"this content isn.t available|error code: \d|playback on other websites"
    r"|unable to download api page": Cause.DOWNLOAD_FAILED,
    r"incomplete youtube id|unsupported url|drm protected": Cause.NOT_MEDIA,
    r"video has been removed|removed by the uploader|removed for violating|video (is )?unavailable"
    r"|video is no longer available|http error 4(04|10)": Cause.DEAD,
}


class Refusal(InputError):
    """A request that failed, with the HTTP status and any wait that the site asked for."""

    status: int | None = None
    wait_seconds: float | None = None


def cause_of(message: str) -> Cause:
    """What is not known to be final is never taken for it."""
    found = (cause for words, cause in _CAUSES.items() if re.search(words, message, re.IGNORECASE))
    return next(found, Cause.DOWNLOAD_FAILED)


def seconds_until(retry_after: str | None) -> float | None:
    """A `Retry-After` header holds either seconds or a date."""
    try:
        if (text := (retry_after or "").strip()).isdecimal():
            return float(text)
        return max(0.0, parsedate_to_datetime(text).timestamp() - time.time())
    except (ValueError, OverflowError):
        return None
