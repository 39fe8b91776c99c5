"""Which of a video's subtitles to read."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from narravid.sources.names import (
    SUBTITLE_EXTENSIONS,
    find_owner,
    owner_names,
    split_name,
    tag_language,
)


class _Track(NamedTuple):
    path: Path
    language: str | None
    is_original: bool
    is_automatic: bool
    is_forced: bool
    format_rank: int


def language_preference(
    language: str | None, *, wanted: str | None, spoken: str | None
) -> int | None:
    """Rank a track by its language, lowest first; None if it must not be used.

    All three are normalised codes. `wanted` is the user's choice, `spoken` that of the audio.
    """
    if wanted:
        return {wanted: 0, None: 1}.get(language)
    if spoken and language == spoken:
        return 0
    return {"en": 1, None: 2}.get(language, 3)


def rank_subtitles(
    video: Path, files: Iterable[Path], *, wanted: str | None, spoken: str | None
) -> list[tuple[Path, str | None]]:
    """Return the usable files, best first, each with the language that its name gives."""
    owners = {*owner_names(video.name), *owner_names(Path(os.path.realpath(video)).name)}
    tracks = [_track(path, owners) for path in files]
    originals = {track.language for track in tracks if track.is_original}
    if len(originals) == 1:  # a dubbed video has several, which tell nothing
        spoken = originals.pop()
    ranked = sorted(
        (preference, track.language or "", track.is_automatic, track.format_rank, track.path)
        for track in tracks
        if not track.is_forced
        if (preference := language_preference(track.language, wanted=wanted, spoken=spoken))
        is not None
    )
    return [(path, language or None) for _, language, _, _, path in ranked]


def _track(path: Path, owners: set[str]) -> _Track:
    stem, extension = split_name(path.name)
    _, tags = find_owner(stem, owners) or ("", [])
    flags = {part for tag in tags for part in tag.split("-")}
    return _Track(
        path,
        language=next(filter(None, map(tag_language, tags)), None),
        is_original="orig" in flags,
        is_automatic=bool(flags & {"orig", "auto", "asr"}),
        is_forced=bool(flags & {"forced", "foreign"}),
        format_rank=(*SUBTITLE_EXTENSIONS, extension).index(extension),
    )
