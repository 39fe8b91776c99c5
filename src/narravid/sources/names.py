"""What a file's name says about it."""

import re
import unicodedata
from collections.abc import Container

from narravid.languages import normalise_language

VIDEO_EXTENSIONS = {
    *("3g2", "3gp", "asf", "avi", "divx", "dv", "f4v", "flv", "gif", "m2t", "m2ts", "m2v", "m4v"),
    *("mkv", "mov", "mp4", "mpeg", "mpg", "mts", "mxf", "ogm", "ogv", "qt", "rm", "rmvb", "ts"),
    *("vob", "webm", "wmv", "y4m"),
}
AUDIO_EXTENSIONS = {"aac", "aiff", "flac", "m4a", "mka", "mp3", "oga", "ogg", "opus", "wav", "wma"}
# Those likeliest to have word times come first.
SUBTITLE_EXTENSIONS = ("json3", "json", "vtt", "ttml", "dfxp", "srt", "ass", "ssa", "sbv")

_SYSTEM_NAMES = frozenset(
    {"@eaDir", "#recycle", "$RECYCLE.BIN", "__MACOSX", "lost+found", "System Volume Information"}
)
_UNFINISHED = re.compile(r"part|part-frag\d+|ytdl|crdownload")
_UNMERGED = re.compile(r"(.+)\.(?:temp|f(?:\d|hls|dash|http)[\w-]*)")
_TRACK_FLAGS = {
    *("asr", "auto", "captions", "cc", "default", "forced", "foreign", "orig", "sdh", "sub"),
    *("subs", "subtitles", "transcript", "und", "whisper", "words"),
}


def split_name(name: str) -> tuple[str, str]:
    """Return the stem and the lower-case extension, the same however accents are stored."""
    stem, dot, extension = unicodedata.normalize("NFC", name).rpartition(".")
    return (stem, extension.lower()) if dot else (extension, "")


def bracketed_id(stem: str) -> str | None:
    """The YouTube id in yt-dlp's `Title [id]`."""
    match = re.search(r"\[([\w-]{11})\]$", stem, re.ASCII)
    return match[1] if match else None


def is_system_name(name: str) -> bool:
    return name.startswith(".") or name in _SYSTEM_NAMES


def is_unfinished(extension: str) -> bool:
    return bool(_UNFINISHED.fullmatch(extension))


def merged_stem(stem: str) -> str | None:
    """For one of yt-dlp's intermediate files, such as `a.f137`, the stem of the finished one."""
    match = _UNMERGED.fullmatch(stem)
    return match[1] if match else None


def owner_names(video_name: str) -> tuple[str, str]:
    """The names that a video's sidecars may begin with: `a.mp4` and `a`."""
    stem, extension = split_name(video_name)
    return f"{stem}.{extension}", stem


def find_owner(stem: str, owners: Container[str]) -> tuple[str, list[str]] | None:
    """Split a sidecar's stem into the longest owner name and the languages and flags after it."""
    tags: list[str] = []
    while True:
        for name in (stem, owner_names(stem)[0]):  # the second has `a.MP4` as `a.mp4`
            if name in owners:
                return name, tags
        stem, _, tag = stem.rpartition(".")
        if not stem or not (tag.lower() in _TRACK_FLAGS or tag_language(tag)):
            return None
        tags.insert(0, tag.lower())


def tag_language(tag: str) -> str | None:
    """The language that one dotted part of a name stands for, as `en-US` does and `to do` not."""
    return normalise_language(tag) if re.fullmatch(r"[\w-]+(?: ?\(.+\))?", tag) else None
