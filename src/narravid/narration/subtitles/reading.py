"""From a file or a track to cues: tell the format, parse it, clean what it shows."""

import re
from collections.abc import Iterable
from pathlib import Path

from narravid.errors import Cause, InputError
from narravid.narration.subtitles.ass import dialogue_caption, parse_ass
from narravid.narration.subtitles.blocks import parse_blocks
from narravid.narration.subtitles.captions import Caption, to_cue, within_limit
from narravid.narration.subtitles.repeats import merge_duplicates, unroll
from narravid.narration.subtitles.transcripts import parse_transcript
from narravid.narration.subtitles.ttml import parse_ttml
from narravid.narration.subtitles.unspoken import erase_unspoken, find_speakers
from narravid.records import Cue
from narravid.textfiles import parse_json, read_text

_JSON_OPENING = re.compile(r'\{|\[\s*[]["{]')
_ASS_SECTION = re.compile(r"^\[(?:Script Info|Events)\]", re.IGNORECASE | re.MULTILINE)


def read_subtitles(path: Path, *, video_id: str | None = None) -> list[Cue]:
    """Return the spoken words of a subtitle file of any format, or raise `InputError`.

    `video_id` picks the transcript from a JSON file that holds those of several videos.
    """
    cues = _clean(_parse(read_text(path), video_id))
    if not cues:
        raise InputError(Cause.NO_CUES, "the subtitles hold no spoken words")
    return cues


def clean_ass_cues(cues: Iterable[Cue]) -> list[Cue]:
    """Clean the cues of an embedded track, whose text is the Text field of an ASS event."""
    # FFmpeg also turns SRT and MP4 text into ASS, and leaves the braces in it as they are.
    return _clean(
        dialogue_caption(c.start, c.end, c.text, has_comments=False) for c in within_limit(cues)
    )


def _parse(text: str, video_id: str | None) -> Iterable[Caption]:
    content = text.lstrip()
    if _JSON_OPENING.match(content):
        return parse_transcript(parse_json(text, if_invalid=Cause.NOT_SUBTITLES), video_id)
    if content.startswith("<"):
        return parse_ttml(content)
    if content.startswith(("[", ";")) and _ASS_SECTION.search(content):
        return parse_ass(text)
    return parse_blocks(text)


def _clean(parsed: Iterable[Caption]) -> list[Cue]:
    captions = sorted(parsed, key=lambda caption: caption.start)
    has_word_times = any(caption.has_word_times for caption in captions)
    captions = merge_duplicates(unroll(captions))
    speakers = find_speakers(caption.text for caption in captions)
    cues = (
        to_cue(caption, erase_unspoken(caption.text, speakers), has_word_times=has_word_times)
        for caption in captions
    )
    return [cue for cue in cues if any(map(str.isalnum, cue.text))]
