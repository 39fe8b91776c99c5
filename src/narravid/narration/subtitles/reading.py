"""From a file or a track to cues: tell the format, parse it, clean what it shows."""

import re
from collections.abc import Iterable
from pathlib import Path

from narravid.errors import Cause, InputError
from narravid.languages import guess_language
from narravid.narration.subtitles.ass import parse_ass, parse_ass_track
from narravid.narration.subtitles.blocks import parse_blocks
from narravid.narration.subtitles.captions import Caption, to_cue
from narravid.narration.subtitles.repeats import merge_duplicates, unroll
from narravid.narration.subtitles.transcripts import parse_transcript
from narravid.narration.subtitles.ttml import parse_ttml
from narravid.narration.subtitles.unspoken import erase_unspoken, find_speakers
from narravid.records import Cue
from narravid.textfiles import parse_json, read_any_text

_JSON_OPENING = re.compile(r'\{|\[\s*[]["{]')
_ASS_SECTION = re.compile(r"^\[(?:Script Info|Events)\]", re.IGNORECASE | re.MULTILINE)
# Their old code pages pass for the Western one, and several are in use for each language.
_LATIN_BUT_NOT_WESTERN = {
    *("az", "bs", "cs", "et", "hr", "hu", "lt", "lv", "pl", "ro", "sk", "sl", "sr", "tr", "vi")
}


def read_subtitles(
    path: Path, *, video_id: str | None = None, language: str | None = None
) -> list[Cue]:
    """Return the spoken words of a subtitle file of any format, or raise `InputError`.

    `video_id` picks the transcript from a JSON file that holds those of several videos.
    """
    text, is_unicode = read_any_text(path)
    cues = _clean(_parse(text, video_id))
    if not cues:
        raise InputError(Cause.NO_CUES, "the subtitles hold no spoken words")
    if not is_unicode and (language or language_of(cues)) in _LATIN_BUT_NOT_WESTERN:
        message = "its language has several old encodings, which look alike: save it as UTF-8"
        raise InputError(Cause.NOT_SUBTITLES, message)
    return cues


def clean_ass_cues(cues: Iterable[Cue]) -> list[Cue]:
    """Clean the cues of an embedded track, whose texts are ASS events."""
    return _clean(parse_ass_track(cues))


def language_of(cues: Iterable[Cue]) -> str:
    return guess_language(" ".join(cue.text for cue in cues))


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
