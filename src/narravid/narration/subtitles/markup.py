"""The HTML-like tags and entities of VTT and SRT. Only known tags go: `<script>` is text."""

import html
import re
from collections.abc import Iterator

from narravid.narration.subtitles.captions import Run, clock_seconds

_TAG = re.compile(
    r"""
      <(?P<time> (?:\d+:)? \d+:\d+ [.,]\d+ )>
    | (?P<line_break> <br\s*/?> | <v(?:\.[\w.-]*+)?\s[^<>]*+> )
    | <rt>[^<>]*+</rt>                                  # how to read the characters before it
    | </?(?:[biuscv]|em|strong|ruby|rt|font|span|lang)(?:\.[\w.-]*+)?\s*+>
    | <(?:font|span|lang)\s[^<>]*+>
    | \{(?:\\|[yc]:[$biu])[^{}]*+\}                     # ASS and MicroDVD styles
    """,
    re.IGNORECASE | re.VERBOSE,
)
# `html.unescape` alone would also decode the "&copy" of "?a=1&copy=2".
_ENTITY = re.compile(r"&#?\w{1,32};")


def markup_runs(markup: str) -> Iterator[Run]:
    """Split text at its tags. A run that follows a time tag starts at that time."""
    position = 0
    start = None
    for tag in _TAG.finditer(markup):
        if text := markup[position : tag.start()]:
            yield Run(_unescape(text), start)
            start = None
        position = tag.end()
        if tag["time"]:
            start = clock_seconds(tag["time"])
        elif tag["line_break"]:
            yield Run("\n")
    yield Run(_unescape(markup[position:]), start)


def _unescape(text: str) -> str:
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text) if "&" in text else text
