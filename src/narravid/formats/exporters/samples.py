"""A clip with all that goes with it, as `webdataset` and `videofolder` write it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import astuple, dataclass
from itertools import groupby
from typing import Any

import numpy as np
import pyarrow as pa

from narravid import ledger
from narravid.batching import batched
from narravid.digests import digest
from narravid.formats.exporters.job import Export
from narravid.media import Encoding
from narravid.records import Clip, Halves, Media, Stream, Triplet, Video
from narravid.spans import Span, rows_in

# The split, one of 256 folders, and a digest. Ids stay out: loaders read splits from names.
CLIP_FILE = re.compile(r"([\w-]+)/\w\w/\w+\.mp4")

_VIDEOS_AT_ONCE = 64
_TEXT, _REAL = pa.string(), pa.float64()
_TRIPLET = {"question": _TEXT, "answer": _TEXT, "start": _REAL, "end": _REAL}

# What `Sample.facts` holds.
FACTS = {
    "id": _TEXT,
    "video_id": _TEXT,
    "start": _REAL,
    "end": _REAL,
    "text": _TEXT,
    "language": _TEXT,
    "visibility": _REAL,
    "triplets": pa.list_(pa.struct(_TRIPLET)),
}


@dataclass(frozen=True, slots=True)
class Sample:
    """`file` is named for all that shapes its content, so one that exists needs no cutting."""

    clip: Clip
    span: Span
    file: str
    triplets: list[Triplet]
    rows: Halves | None

    @property
    def facts(self) -> dict[str, Any]:
        clip = self.clip
        return {
            "id": clip.id,
            "video_id": clip.video_id,
            "start": float(self.span[0]),
            "end": float(self.span[1]),
            "text": clip.text,
            "language": clip.language,
            "visibility": clip.visibility,
            "triplets": [{name: getattr(t, name) for name in _TRIPLET} for t in self.triplets],
        }


@dataclass(frozen=True, slots=True)
class Reel:
    """One video's samples."""

    video: Video
    media: Media
    samples: list[Sample]

    @property
    def pixel_seconds(self) -> float:
        """A measure of the work that cutting takes."""
        seconds = sum(end - start for start, end in {sample.span for sample in self.samples})
        return self.media.shape.width * self.media.shape.height * seconds


def read_reels(job: Export, videos: list[Video], encoding: Encoding) -> Iterator[Reel]:
    corpus, stream = job.corpus, job.stream
    for batch in batched(videos, _VIDEOS_AT_ONCE):
        group = {video.id: video for video in batch}
        features = dict(corpus.all_features(group, stream)) if stream else {}
        # A video may have the same caption twice.
        clips: dict[str, dict[Clip, list[Triplet]]] = defaultdict(dict)
        for clip in corpus.clips(group):
            clips[clip.video_id][clip] = []
        for id, asked in groupby(corpus.triplets(group), lambda triplet: triplet.video_id):
            _share_out(asked, clips[id])

        for id, media in corpus.tables.records(ledger.MEDIA, Media, group):
            samples = []
            for clip, triplets in clips[id].items():
                start, end = _span(clip, media, job)
                if start < end and job.keeps(clip.visibility or 0):
                    cut = digest(id, media.digest, start, end, astuple(encoding))
                    file = f"{group[id].split}/{digest(id)[:2]}/{cut}.mp4"
                    rows = _rows(features[id], start, end, stream) if stream else None
                    samples.append(Sample(clip, (start, end), file, triplets, rows))
            yield Reel(group[id], media, samples)


def _span(clip: Clip, media: Media, job: Export) -> Span:
    start, end = clip.shown_span if job.cutting.spans == "shown" else (clip.start, clip.end)
    return start, min(end, media.shape.duration)


def _rows(rows: Halves, start: float, end: float, stream: Stream) -> Halves:
    return rows[rows_in(start, end, rate=stream.rows_per_second, row_count=len(rows))]


def _share_out(triplets: Iterable[Triplet], clips: dict[Clip, list[Triplet]]) -> None:
    """A triplet goes to the nearest clip of its sentence, or else to the one it overlaps most."""
    listed = list(clips)
    starts, ends = np.array([(clip.start, clip.end) for clip in listed]).T
    by_text: dict[str | None, list[int]] = defaultdict(list)
    for index, clip in enumerate(listed):
        by_text[clip.text].append(index)
    for triplet in triplets:
        among = by_text.get(triplet.sentence) or np.arange(len(listed))
        overlaps = np.minimum(ends[among], triplet.end) - np.maximum(starts[among], triplet.start)
        clips[listed[among[overlaps.argmax()]]].append(triplet)
