"""VTT, SRT and SBV: a line of times, then lines of text.

Every line of times opens a cue, so a missing blank line or counter loses nothing.
"""

import re
from collections.abc import Iterator
from itertools import zip_longest

from narravid.errors import Cause, InputError
from narravid.narration.subtitles.captions import Caption, clock_seconds, make_caption, within_limit
from narravid.narration.subtitles.markup import markup_runs

_TIME = r"-?\d++(?::\d++){1,3}+(?:[.,]\d++)?+"
_SBV_TIME = r"\d++:\d++:\d++\.\d++"
_TIMES_LINE = re.compile(
    rf"""^[^\S\n]*+(?:
          (?:\d++[ \t]++)? (?P<start>{_TIME}) [^\S\n]*+ [-–—]++[ ]?(?:>|&gt;) [^\S\n]*+
              (?P<end>{_TIME}) (?:[^\S\n]++[a-zA-Z]\w*+:\S++)*+
        | (?P<sbv_start>{_SBV_TIME}) ,[ ]? (?P<sbv_end>{_SBV_TIME}) (?=[^\S\n]*+$)
        | (?P<broken>\d\w*+:\S*?[^\S\n]?-->.*)
    )""",
    re.MULTILINE | re.VERBOSE,
)
_VTT_ASIDE = re.compile(r"\n[ \t]*+\n(?:NOTE|STYLE|REGION|WEBVTT)(?!\S).*+(?:\n.++)*+")


def parse_blocks(text: str) -> Iterator[Caption]:
    is_vtt = text.lstrip().startswith("WEBVTT")
    lines_of_times = within_limit(_TIMES_LINE.finditer(text))
    if not lines_of_times:
        if is_vtt:
            return
        raise InputError(Cause.NOT_SUBTITLES, "not in any known subtitle format")
    label = text[: lines_of_times[0].start()].rstrip().rpartition("\n")[2].strip()
    for times, following in zip_longest(lines_of_times, lines_of_times[1:]):
        body = text[times.end() : following.start() if following else None]
        if times["broken"]:
            if not following and not body.strip():  # the file was cut short within this line
                return
            line = text.count("\n", 0, times.start()) + 1
            message = f"cannot read the times on line {line}: {times['broken'][:60]!r}"
            raise InputError(Cause.NOT_SUBTITLES, message)
        if following:
            body, label = _split_off_label(body, label, is_vtt=is_vtt)
        if is_vtt:
            body = _VTT_ASIDE.sub("", body)
        start, end = times["start"] or times["sbv_start"], times["end"] or times["sbv_end"]
        yield make_caption(_seconds(start), _seconds(end), markup_runs(body.strip()))


def _split_off_label(body: str, own_label: str, *, is_vtt: bool) -> tuple[str, str]:
    """Split what lies between two lines of times into text and the next cue's counter or name."""
    content = body.rstrip()
    text, _, last = content.rpartition("\n")
    last = last.strip()
    touches_next = body.count("\n", len(content)) == 1
    follows_text = bool(text.strip())
    # YouTube opens cues with a line of one space, which is not the blank line that ends a cue.
    stands_apart = text.endswith("\n") or (follows_text and not text.rpartition("\n")[2].strip())
    if touches_next and stands_apart:
        is_label = is_vtt or _is_counter(last)
    elif _is_counter(last) and _is_counter(own_label):
        # A blank line is missing or extra, and the number may be a spoken one.
        step = int(last) - int(own_label)
        counts_on = step == 1 or (follows_text and 0 < step < 10)
        is_label = counts_on if touches_next else (follows_text and stands_apart)
    else:
        is_label = False
    return (text, last) if is_label else (body, "")


def _is_counter(line: str) -> bool:
    return line.isdecimal() and len(line) < 10


def _seconds(time: str) -> float:
    if time.count(":") == 3:  # a colon before the milliseconds
        time = ".".join(time.rsplit(":", 1))
    try:
        return 0.0 if time.startswith("-") else clock_seconds(time)
    except ValueError:
        raise InputError(Cause.NOT_SUBTITLES, f"cannot read the time {time[:60]!r}") from None
