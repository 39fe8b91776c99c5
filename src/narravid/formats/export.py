"""`export`: write a corpus out in one of the formats."""

import logging
import os
from collections.abc import Callable
from pathlib import Path

from narravid.configuration import refuse_unknown
from narravid.corpus import Corpus
from narravid.errors import NarravidError
from narravid.filtering import SPLITS
from narravid.formats.outputs import OutputFolder
from narravid.formats.per_video import write_npy, write_subtitles
from narravid.formats.rows import write_jsonl, write_parquet
from narravid.records import Video

log = logging.getLogger(__name__)

EXPORTERS: dict[str, Callable[[Corpus, list[Video], OutputFolder], None]] = {
    "jsonl": write_jsonl,
    "parquet": write_parquet,
    "npy": write_npy,
    "subtitles": write_subtitles,
}


def export(
    corpus: str | os.PathLike[str],
    format: str,
    out: str | os.PathLike[str],
    *,
    split: str | None = None,
    with_excluded: bool = False,
) -> list[Path]:
    """Write into the folder `out`, and return the files written. Each appears whole.

    Videos that overlap a benchmark or fail a collection filter are left out by default.
    """
    refuse_unknown("format", [format], EXPORTERS)
    with Corpus.open(corpus) as opened:
        videos = _select(opened.videos(), split, with_excluded)
        try:
            folder = OutputFolder(Path(out))
            EXPORTERS[format](opened, videos, folder)
            return folder.finish()
        except OSError as error:
            raise NarravidError(f"cannot write to {out}: {error.strerror or error}") from error


def _select(videos: list[Video], split: str | None, with_excluded: bool) -> list[Video]:
    if split is not None:
        refuse_unknown("split", [split], sorted({*SPLITS, *(video.split for video in videos)}))
        videos = [video for video in videos if video.split == split]
    kept = [video for video in videos if with_excluded or not video.excluded]
    if len(kept) < len(videos):
        log.warning(
            "Left out %d excluded videos; --with-excluded keeps them", len(videos) - len(kept)
        )
    return kept
