"""Writing WebVTT."""

import html
from collections.abc import Iterable
from pathlib import Path

from narravid.files import writing
from narravid.formats.outputs import OutputFolder, alone_in
from narravid.plain_text import one_line

TimedText = tuple[float, float, str]


def webvtt(cues: Iterable[TimedText]) -> bytes:
    blocks = (
        f"\n{_timestamp(start)} --> {_timestamp(end)}\n{html.escape(one_line(text), quote=False)}\n"
        for start, end, text in cues
    )
    return ("WEBVTT\n" + "".join(blocks)).encode()


def write_chapters(path: Path, chapters: Iterable[TimedText]) -> None:
    """As an export, so that no build takes the file for the subtitles of a video beside it."""
    with writing(path), alone_in(path.parent, wait=True):
        folder = OutputFolder(path.parent)
        folder.plan([path.name])
        with folder.write(path.name) as file:
            file.write(webvtt(chapters))


def _timestamp(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
