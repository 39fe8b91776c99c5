"""Checking that features made elsewhere fit a corpus, and storing them."""

import os
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from statistics import median

from narravid.corpus import CorpusWriter
from narravid.errors import ModelError, UsageError
from narravid.files import PathLike
from narravid.formats.importers.imported import RESNET, RESNEXT, S3D, ImportedVideo, Rows
from narravid.ledger import IMPORTED, MEDIA, Entry, features_of
from narravid.limits import MAX_ROWS_PER_SECOND
from narravid.models.backbones import network_in
from narravid.models.checkpoints import canonical_name, embedding_width, find_checkpoint
from narravid.pipeline.registry import state_facts
from narravid.records import BLOCK_ROWS, FeatureBlock, Media, Source, Stream
from narravid.runner.stage import result_of

# Fewer rows than this say little about their rate.
_TELLING_ROWS = 8
# Just Ask cuts ActivityNet's videos off here.
_ACTIVITYNET_ROWS = 120
_PAPER_RATES = {stream.encoder: stream.rows_per_second for stream in (RESNET, RESNEXT, S3D)}


def feature_stream(encoder: PathLike | None, rate: float | None, width: int) -> Stream:
    """An encoder with a slash in its name is a model. Any other name is only a label."""
    rate = _PAPER_RATES.get(str(encoder)) if rate is None else rate
    if encoder is None or rate is None:
        raise UsageError("features need their encoder's name and their rate, in rows a second")
    if not 0 < rate <= MAX_ROWS_PER_SECOND:
        raise UsageError(f"the rate must be above 0 and at most {MAX_ROWS_PER_SECOND}, not {rate}")
    # The features themselves often lie in a folder called s3d.
    name = encoder if encoder in _PAPER_RATES else canonical_name(os.fspath(encoder))
    if "/" not in (name := str(name)):
        return Stream(name, "", float(rate))
    if network := network_in(Path(name)):
        return Stream(name, find_checkpoint(name).revision, float(rate), network)
    checkpoint = find_checkpoint(name)
    if (expected := embedding_width(checkpoint)) != width:
        raise ModelError(f"{name} makes rows {expected} wide, but these are {width}")
    return Stream(name, checkpoint.revision, float(rate))


class FeatureIntake:
    def __init__(self, writer: CorpusWriter) -> None:
        self._writer = writer
        # The width of each stream that has had rows.
        self.streams: dict[Stream, int] = {}
        self._confirmed_rates: set[Stream] = set()

    def store(self, videos: Iterable[ImportedVideo]) -> None:
        by_stream: dict[Stream, dict[str, Rows]] = defaultdict(dict)
        for video in videos:
            for stream, rows in video.features.items():
                if rows.count:  # an extractor makes none of a video shorter than its window
                    by_stream[stream][video.source.id] = rows
        for stream, by_video in by_stream.items():
            if stream not in self.streams:
                self._begin(stream, next(iter(by_video.values())).width)
            if stream not in self._confirmed_rates:
                self._check_rate(stream, by_video)
            for id, rows in by_video.items():
                self._store_rows(id, stream, rows)

    def _begin(self, stream: Stream, width: int) -> None:
        stored = next(self._writer.tables.records(features_of(stream), FeatureBlock), None)
        self.streams[stream] = stored[1].rows.shape[1] if stored else width
        self._writer.use_stream(stream)
        self._writer.manifest.settings["encoder"] = stream.encoder

    def _store_rows(self, id: str, stream: Stream, rows: Rows) -> None:
        if (expected := self.streams[stream]) != rows.width:
            raise ModelError(
                f"the corpus's {stream.encoder} rows are {expected} wide, not {rows.width} like "
                f"{rows.origin}"
            )
        # One row may be pooled over a clip of any length.
        known = self._writer.sources[id].features_duration or max(1.0, 1 / stream.rows_per_second)
        seconds = rows.count / stream.rows_per_second if rows.count > 1 else known
        state_facts(self._writer, Source(id, features_duration=seconds))
        values = rows.read(normalise=stream.is_image_text)
        firsts = range(0, len(values), BLOCK_ROWS)
        blocks = [FeatureBlock(first, values[first : first + BLOCK_ROWS]) for first in firsts]
        self._writer.store(id, Entry(features_of(stream), IMPORTED, result_of(blocks)), blocks)

    def _check_rate(self, stream: Stream, by_video: dict[str, Rows]) -> None:
        rate, writer = stream.rows_per_second, self._writer
        silent = {1, _ACTIVITYNET_ROWS} if "activitynet-qa" in writer.manifest.benchmarks else {1}
        ids = [id for id, rows in by_video.items() if rows.count not in silent]
        opened = writer.records(MEDIA, Media, (id for id in ids if writer.sources[id].file))
        lengths = {id: writer.sources[id].stated_duration or 0.0 for id in ids}
        if "ivqa" in writer.manifest.benchmarks:  # whose spans fit whole videos or clips, not both
            lengths = {id: writer.sources[id].features_duration or 0.0 for id in ids}
        lengths |= {id: media.shape.duration for id, own in opened.items() for media in own}
        rates = [by_video[id].count / s for id, s in lengths.items() if s * rate >= _TELLING_ROWS]
        if not rates:
            return
        if not 0.75 < (typical := median(rates)) / rate < 1.3:
            raise UsageError(
                f"these files have about {typical:.2g} rows a second, not {rate:g}, or cover only "
                "a part of each video"
            )
        self._confirmed_rates.add(stream)
