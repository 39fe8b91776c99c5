"""The formats that have one file for each video: `npy` and `subtitles`."""

import html
from itertools import groupby

import numpy as np

from narravid import ledger
from narravid.corpus import Corpus
from narravid.formats.outputs import OutputFolder
from narravid.formats.rows import in_order


def write_npy(corpus: Corpus, out: OutputFolder) -> None:
    table = ledger.features_of(corpus.stream)
    out.plan([f"{id}.npy" for id in corpus.tables.value_counts(table, "video_id")])
    for id, rows in corpus.all_features():
        with out.write(f"{id}.npy") as file:
            np.save(file, rows)


def write_subtitles(corpus: Corpus, out: OutputFolder) -> None:
    """WebVTT with a cue for each clip."""
    out.plan([f"{id}.vtt" for id in corpus.tables.value_counts(ledger.CLIPS, "video_id")])
    for id, clips in groupby(in_order(corpus, corpus.clips), lambda clip: clip.video_id):
        cues = (
            f"\n{_timestamp(c.start)} --> {_timestamp(c.end)}\n{html.escape(c.text, quote=False)}\n"
            for c in clips
        )
        with out.write(f"{id}.vtt") as file:
            file.write(("WEBVTT\n" + "".join(cues)).encode())


def _timestamp(seconds: float) -> str:
    minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
