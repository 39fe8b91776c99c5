"""The `.info.json` file that yt-dlp writes beside a video."""

from dataclasses import dataclass
from pathlib import Path

from narravid.errors import Cause, InputError
from narravid.languages import normalise_language
from narravid.plain_text import one_line
from narravid.textfiles import parse_json, read_text


@dataclass(frozen=True, slots=True)
class VideoInfo:
    """What a site says of a video. A field is None where it says nothing usable."""

    id: str | None = None
    title: str | None = None
    views: int | None = None
    language: str | None = None


def read_info(path: Path) -> VideoInfo:
    """Read an info file, or raise `InputError`."""
    info = parse_json(read_text(path), if_invalid=Cause.DAMAGED)
    if not isinstance(info, dict):
        raise InputError(Cause.DAMAGED, "not a JSON object")
    views = info.get("view_count")
    return VideoInfo(
        id=_text(info.get("id")),
        title=_text(info.get("title")),
        views=views if type(views) is int and 0 <= views < 2**63 else None,
        language=normalise_language(_text(info.get("language"))),
    )


def _text(value: object) -> str | None:
    return one_line(value) or None if isinstance(value, str) else None
