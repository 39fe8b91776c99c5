"""ASS and SSA: one event a line, with styles, karaoke times and drawings set in braces."""

import re
from collections.abc import Iterable, Iterator

from narravid.errors import Cause, InputError
from narravid.narration.subtitles.captions import (
    Caption,
    Run,
    clock_seconds,
    make_caption,
    within_limit,
)
from narravid.narration.subtitles.markup import markup_runs
from narravid.records import Cue

_LINE = re.compile(r"^[ \t]*+(format|dialogue):(.*)", re.IGNORECASE | re.MULTILINE)
_USUAL_FIELDS = "layer,start,end,style,name,marginl,marginr,marginv,effect,text"
_TRACK_FIELDS = "order,layer,style,name,marginl,marginr,marginv,effect,text"
# Speech is placed and styled as freely as signs are, so only a name tells them apart.
_SIGN = re.compile(r"(?<![a-z])(?:signs?|notes?|typeset(?:ting)?)(?![a-z])", re.IGNORECASE)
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
        event = _event(line[2], fields)
        try:
            start, end = clock_seconds(event["start"]), clock_seconds(event["end"])
            dialogue = event["text"]
        except (KeyError, ValueError):
            if not text[line.end() :].strip():  # the file was cut short within this line
                return
            raise InputError(Cause.NOT_SUBTITLES, f"cannot read {line[0][:60]!r}") from None
        if not _is_sign(event):
            yield _caption(start, end, dialogue, _OVERRIDES_OR_COMMENT)


def parse_ass_track(cues: Iterable[Cue]) -> Iterator[Caption]:
    """FFmpeg also turns SRT and MP4 text into ASS, and leaves the braces in it as they are."""
    for cue in cues:
        event = _event(cue.text, _TRACK_FIELDS.split(","))
        if not _is_sign(event):
            yield _caption(cue.start, cue.end, event.get("text", ""), _OVERRIDES)


def _event(line: str, fields: list[str]) -> dict[str, str]:
    return dict(zip(fields, line.split(",", len(fields) - 1), strict=False))


def _is_sign(event: dict[str, str]) -> bool:
    return any(_SIGN.search(event.get(field, "")) for field in ("style", "name"))


def _caption(start: float, end: float, dialogue: str, braces: re.Pattern[str]) -> Caption:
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
