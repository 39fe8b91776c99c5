"""JSON transcripts: YouTube's json3, Whisper's segments and youtube-transcript-api's cue lists."""

from collections.abc import Iterator
from typing import Any

from narravid.errors import Cause, InputError
from narravid.narration.subtitles.captions import Caption, Run, make_caption, within_limit
from narravid.narration.subtitles.markup import markup_runs


def parse_transcript(document: Any, video_id: str | None) -> Iterator[Caption]:
    try:
        if "events" in document:
            yield from _json3(within_limit(document["events"]))
        else:
            yield from map(_segment, within_limit(_segments(document, video_id)))
    except KeyError as error:
        raise InputError(Cause.NOT_SUBTITLES, f"a JSON cue has no {error}") from error
    except (AttributeError, OverflowError, TypeError, ValueError) as error:
        raise InputError(Cause.NOT_SUBTITLES, f"a JSON cue is wrong: {error}"[:200]) from error


def _segments(document: Any, video_id: str | None) -> Any:
    if isinstance(document, list):
        return document
    return document["segments"] if "segments" in document else _cue_list(document, video_id)


def _cue_list(by_video: dict[str, Any], video_id: str | None) -> Any:
    if not by_video or not all(isinstance(cues, list) for cues in by_video.values()):
        raise InputError(Cause.NOT_SUBTITLES, "JSON, but not in any known transcript format")
    if video_id in by_video:
        return by_video[video_id]
    if len(by_video) == 1:
        return next(iter(by_video.values()))
    lacking = "no video id says which to read" if video_id is None else f"none is {video_id!r}"
    message = f"holds the transcripts of {len(by_video)} videos, and {lacking}"
    raise InputError(Cause.NOT_SUBTITLES, message)


def _json3(events: list[dict[str, Any]]) -> Iterator[Caption]:
    for event in events:
        segments = event.get("segs") or []
        if not any(segment.get("utf8", "").strip() for segment in segments):
            continue  # it opens a window or scrolls it
        start = float(event.get("tStartMs", 0)) / 1000
        runs = (
            Run(segment.get("utf8", ""), _time(segment, "tOffsetMs", origin=start, unit=0.001))
            for segment in segments
        )
        yield make_caption(start, start + float(event.get("dDurationMs", 0)) / 1000, runs)


def _segment(segment: dict[str, Any]) -> Caption:
    start = _time(segment, "start")
    if start is None:
        raise KeyError("start")
    if "end" not in segment:  # youtube-transcript-api passes on YouTube's tags and entities
        runs = markup_runs(segment["text"] or "")
        return make_caption(start, start + float(segment["duration"]), runs)
    end = _time(segment, "end")
    return make_caption(start, start if end is None else end, _whisper_runs(segment))


def _whisper_runs(segment: dict[str, Any]) -> list[Run]:
    words = segment.get("words") or []
    texts = [word["word"] if "word" in word else word["text"] for word in words]
    tokens = (segment["text"] or "").split()
    # OpenAI's words bring their own spaces. Those of whisper-timestamped and WhisperX do not.
    if "".join(texts).split() != tokens:
        if len(texts) < len(tokens):
            return [Run(segment["text"])]
        texts = [f" {text}" for text in (tokens if len(tokens) == len(texts) else texts)]
    return [
        Run(text, _time(word, "start"), _time(word, "end"))
        for text, word in zip(texts, words, strict=True)
    ]


def _time(item: dict[str, Any], key: str, *, origin: float = 0, unit: float = 1) -> float | None:
    time = item.get(key)
    return None if time is None else origin + float(time) * unit
