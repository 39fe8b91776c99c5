"""The formats that have one file for each video: `npy` and `subtitles`."""

import html
import logging
from itertools import groupby

import numpy as np

from narravid import ledger
from narravid.corpus import Corpus
from narravid.formats.outputs import OutputFolder
from narravid.records import Video

log = logging.getLogger(__name__)


def write_npy(corpus: Corpus, videos: list[Video], out: OutputFolder) -> None:
    ids = _with_rows(corpus, videos, ledger.features_of(corpus.stream))
    if missing := len(videos) - len(ids):
        log.warning("%d of %d videos have no features, and get no file", missing, len(videos))
    out.plan([f"{id}.npy" for id in ids])
    for id, rows in corpus.all_features(ids):
        with out.write(f"{id}.npy") as file:
            np.save(file, rows)


def write_subtitles(corpus: Corpus, videos: list[Video], out: OutputFolder) -> None:
    """WebVTT with a cue for each clip."""
    ids = _with_rows(corpus, videos, ledger.CLIPS)
    out.plan([f"{id}.vtt" for id in ids])
    for id, clips in groupby(corpus.clips(ids), lambda clip: clip.video_id):
        cues = (
            f"\n{_timestamp(c.start)} --> {_timestamp(c.end)}\n{html.escape(c.text, quote=False)}\n"
            for c in clips
        )
        with out.write(f"{id}.vtt") as file:
            file.write(("WEBVTT\n" + "".join(cues)).encode())


def _with_rows(corpus: Corpus, videos: list[Video], table: str) -> list[str]:
    rows = corpus.tables.value_counts(table, "video_id")
    return [video.id for video in videos if rows[video.id]]


def _timestamp(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
