"""ASS and SSA: one event a line, with styles, karaoke times and drawings set in braces."""

import re
from collections.abc import Iterator

from narravid.errors import Cause, InputError
from narravid.narration.subtitles.captions import (
    Caption,
    Run,
    clock_seconds,
    make_caption,
    within_limit,
)
from narravid.narration.subtitles.markup import markup_runs

_LINE = re.compile(r"^[ \t]*+(format|dialogue):(.*)", re.IGNORECASE | re.MULTILINE)
_USUAL_FIELDS = "layer,start,end,style,name,marginl,marginr,marginv,effect,text"
_OVERRIDES = re.compile(r"(?<!\\)\{((?:[^{}\\]*+\\[^{}]*+)?)\}")
_OVERRIDES_OR_COMMENT = re.compile(r"(?<!\\)\{([^{}]*+)\}")
_DRAWING = re.compile(r"\\p(\d+)")
_KARAOKE = re.compile(r"\\(?:k[fo]?|K)(\d+(?:\.\d+)?)")
_ESCAPE = re.compile(r"\\([Nnh{}])")
_ESCAPED = {"N": "\n", "n": "\n", "h": " ", "{": "{", "}": "}"}


def parse_ass(text: str) -> Iterator[Caption]:
    fields = _USUAL_FIELDS.split(",")
    for line in within_limit(_LINE.finditer(text)):
        if line[1].lower() == "format":
            names = [name.strip() for name in line[2].lower().split(",")]
            fields = names if "text" in names else fields  # styles have a format line too
            continue
        event = dict(zip(fields, line[2].split(",", len(fields) - 1), strict=False))
        try:
            start, end = clock_seconds(event["start"]), clock_seconds(event["end"])
            dialogue = event["text"]
        except (KeyError, ValueError):
            if not text[line.end() :].strip():  # the file was cut short within this line
                return
            raise InputError(Cause.NOT_SUBTITLES, f"cannot read {line[0][:60]!r}") from None
        yield dialogue_caption(start, end, dialogue, has_comments=True)


def dialogue_caption(start: float, end: float, dialogue: str, *, has_comments: bool) -> Caption:
    """Read an event's text. `has_comments` says that braces without a style in them are hidden."""
    braces = _OVERRIDES_OR_COMMENT if has_comments else _OVERRIDES
    return make_caption(start, end, _runs(["", *braces.split(dialogue)], start))


def _runs(overrides_and_texts: list[str], clock: float) -> Iterator[Run]:
    is_drawing = False
    syllable: tuple[float, float] | None = None
    for overrides, text in zip(overrides_and_texts[::2], overrides_and_texts[1::2], strict=True):
        for scale in _DRAWING.findall(overrides):
            is_drawing = float(scale) > 0
        for centiseconds in _KARAOKE.findall(overrides):
            syllable = (clock, clock + float(centiseconds) / 100)
            clock = syllable[1]
        if is_drawing:
            continue
        # Files converted from SRT keep their tags and entities.
        for run in markup_runs(_ESCAPE.sub(lambda escape: _ESCAPED[escape[1]], text)):
            if syllable and run.text:
                yield Run(run.text, *syllable)
                syllable = None
            else:
                yield run
