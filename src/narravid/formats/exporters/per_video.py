"""The formats that have one file for each video: `npy` and `subtitles`."""

import io
from itertools import groupby

import numpy as np

from narravid import ledger
from narravid.errors import UsageError
from narravid.formats.exporters.job import Export
from narravid.formats.exporters.options import NO_FEATURES
from narravid.formats.webvtt import webvtt
from narravid.records import Halves


def write_npy(job: Export) -> None:
    if job.selection.features == NO_FEATURES:
        raise UsageError(f"npy holds only features, so features cannot be {NO_FEATURES}")
    stream = job.stream or job.corpus.stream  # The corpus says why it has none.
    ids = [video.id for video in job.with_features(job.videos, stream)]
    job.out.plan([f"{id}.npy" for id in ids])
    for id, rows in job.corpus.all_features(ids, stream):
        job.out.put(f"{id}.npy", npy_bytes(rows))


def write_subtitles(job: Export) -> None:
    """WebVTT with a cue for each clip."""
    ids = [video.id for video in job.videos_in(ledger.CLIPS)]
    job.out.refuse_foreign(f"{id}.vtt" for id in ids)
    for id, clips in groupby(job.clips(ids), lambda clip: clip.video_id):
        job.out.plan([f"{id}.vtt"])
        job.out.put(f"{id}.vtt", webvtt((clip.start, clip.end, clip.text) for clip in clips))


def npy_bytes(rows: Halves) -> bytes:
    np.save(file := io.BytesIO(), rows)
    return file.getvalue()
