"""Choosing a picture, a sound track and captions among those that yt-dlp lists for a video."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import parse_qs, urlsplit

from narravid.languages import normalise_language
from narravid.sources.names import SUBTITLE_EXTENSIONS
from narravid.sources.ranking import language_preference

Info = dict[str, Any]

# YouTube's lowest rates, of about 30 kbit/s, cost speech recognition words.
_MIN_AUDIO_KBITS = 45
_MIN_FPS = 23
_STORYBOARD = "mhtml"


class Captions(NamedTuple):
    language: str | None
    is_automatic: bool
    is_translated: bool
    track: Info


def choose_streams(info: Info, short_side: int, *, with_sound: bool) -> list[Info]:
    """The smallest picture that suffices, then the original sound if it is in another stream."""
    usable = [f for f in info.get("formats") or [info] if f.get("ext") != _STORYBOARD]
    # yt-dlp lists the best last, which settles what nothing else does.
    pictures = [f for f in reversed(usable) if f.get("vcodec") != "none"]
    originals = _original_sounds(info, usable) if with_sound else []
    sounds = [f for f in reversed(originals) if f.get("vcodec") == "none"]
    if originals and not sounds:
        pictures = [f for f in pictures if f in originals]
    if not pictures:
        return []
    picture = min(pictures, key=lambda f: _picture_rank(f, short_side))
    if not sounds or (picture in originals and picture.get("acodec")):
        return [picture]
    return [picture, min(sounds, key=_sound_rank)]


def has_storyboard(info: Info) -> bool:
    """YouTube still lists a video's thumbnails when it withholds the streams."""
    return any(f.get("ext") == _STORYBOARD for f in info.get("formats") or ())


def choose_captions(info: Info, wanted: str | None, *, translated: bool) -> Captions | None:
    """The best track in the `wanted` language, or without one in the spoken language.

    With `translated`, a machine's translation is the last resort, and English is preferred.
    """
    spoken = spoken_language(info)
    preferred = "en" if translated else spoken
    ranked = []
    for captions in _captions(info, spoken):
        rank = language_preference(captions.language, wanted=wanted, spoken=preferred)
        if rank is not None and (not captions.is_translated or (translated and rank == 0)):
            is_foreign = captions.language != spoken
            file_type = SUBTITLE_EXTENSIONS.index(captions.track["ext"])
            key = (rank, captions.is_translated, is_foreign, captions.is_automatic, file_type)
            ranked.append((key, captions))
    return min(ranked, key=lambda item: item[0])[1] if ranked else None


def spoken_language(info: Info) -> str | None:
    sounds = _original_sounds(info, info.get("formats") or [])
    recognised = [key for key in info.get("automatic_captions") or {} if key.endswith("-orig")]
    # A dubbed video has several recognised tracks, which tell nothing.
    clues = [*(f.get("language") for f in sounds), info.get("language")]
    clues += recognised if len(recognised) == 1 else []
    return next(filter(None, map(normalise_language, clues)), None)


def _original_sounds(info: Info, formats: list[Info]) -> list[Info]:
    stated = normalise_language(info.get("language"))

    def originality(sound: Info) -> tuple[bool, float, bool]:
        return (
            "original" in _note(sound),
            sound.get("language_preference") or -1,
            normalise_language(sound.get("language")) in (stated, None),
        )

    sounds = [f for f in formats if f.get("acodec") != "none" and "dubbed" not in _note(f)]
    best = max(map(originality, sounds), default=None)
    return [sound for sound in sounds if originality(sound) == best]


def _picture_rank(picture: Info, wanted: int) -> tuple[object, ...]:
    side = min(filter(None, [picture.get("width"), picture.get("height")]), default=None)
    fit = (1, 0) if side is None else (0, side) if side >= wanted else (2, -side)
    return (
        _is_damaged(picture),
        # YouTube also offers small videos enlarged.
        "upscaled" in _note(picture),
        fit,
        picture.get("dynamic_range") not in (None, "SDR"),
        (picture.get("fps") or _MIN_FPS) < _MIN_FPS,
        picture.get("tbr") or math.inf,
    )


def _sound_rank(sound: Info) -> tuple[bool, bool, float]:
    rate = sound.get("abr") or sound.get("tbr") or math.inf
    return _is_damaged(sound), rate < _MIN_AUDIO_KBITS, rate


def _is_damaged(stream: Info) -> bool:
    """YouTube serves some streams with half their length missing, and yt-dlp marks them so."""
    return (stream.get("preference") or 0) <= -10


def _note(stream: Info) -> str:
    return (stream.get("format_note") or "").lower()


def _captions(info: Info, spoken: str | None) -> Iterator[Captions]:
    for kind, is_automatic in (("subtitles", False), ("automatic_captions", True)):
        for key, tracks in (info.get(kind) or {}).items():
            language = normalise_language(key)
            # What was recognised in a dub is a translation too.
            is_dub = is_automatic and spoken not in (None, language)
            for track in tracks:
                if key != "live_chat" and track.get("ext") in SUBTITLE_EXTENSIONS:
                    fields = parse_qs(urlsplit(track.get("url", "")).query)
                    yield Captions(language, is_automatic, is_dub or "tlang" in fields, track)
