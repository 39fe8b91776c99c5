"""Checking that features made elsewhere fit a corpus, and storing them."""

import logging
import os
from statistics import median

from narravid.corpus import CorpusWriter
from narravid.errors import ModelError, NarravidError, UsageError
from narravid.files import PathLike
from narravid.formats.feature_files import FeatureFile
from narravid.ledger import IMPORTED, MEDIA, SUBTITLES, Entry, features_of
from narravid.limits import MAX_ROWS_PER_SECOND
from narravid.models.checkpoints import canonical_name, embedding_width, find_checkpoint
from narravid.pipeline.registry import state_facts
from narravid.records import BLOCK_ROWS, FeatureBlock, Media, Source, Stream
from narravid.runner.stage import result_of

log = logging.getLogger(__name__)

_BYTES_PER_COMMIT = 64 * 2**20
# Fewer rows than this say little about their rate.
_TELLING_ROWS = 8


def feature_stream(encoder: PathLike | None, rate: float | None, *, width: int) -> Stream:
    """An encoder with a slash in its name is a model. Any other name is only a label."""
    if encoder is None or rate is None:
        raise UsageError("features need their encoder's name and their rate, in rows a second")
    if not 0 < rate <= MAX_ROWS_PER_SECOND:
        raise UsageError(f"the rate must be above 0 and at most {MAX_ROWS_PER_SECOND}, not {rate}")
    name = canonical_name(os.fspath(encoder))
    if "/" not in name:
        return Stream(name, "", float(rate))
    checkpoint = find_checkpoint(name)
    if (expected := embedding_width(checkpoint)) != width:
        raise ModelError(f"{name} makes rows {expected} wide, but these are {width}")
    return Stream(name, checkpoint.revision, float(rate))


def store_features(writer: CorpusWriter, files: dict[str, FeatureFile], stream: Stream) -> None:
    files = _wanted(writer, files)
    _check_width(writer, files, stream)
    _check_rate(writer, files, stream.rows_per_second)
    writer.use_stream(stream)
    writer.manifest.settings["encoder"] = stream.encoder
    held = 0
    for id, file in files.items():
        state_facts(writer, Source(id, features_duration=file.rows / stream.rows_per_second))
        rows = file.read(normalise=stream.is_image_text)
        firsts = range(0, len(rows), BLOCK_ROWS)
        blocks = [FeatureBlock(first, rows[first : first + BLOCK_ROWS]) for first in firsts]
        writer.store(id, Entry(features_of(stream), IMPORTED, result_of(blocks)), blocks)
        held += rows.nbytes
        if held > _BYTES_PER_COMMIT:
            writer.commit()
            held = 0


def _wanted(writer: CorpusWriter, files: dict[str, FeatureFile]) -> dict[str, FeatureFile]:
    """A corpus of nothing but features takes every file. Any other takes those of its videos."""
    has_files = any(source.file for source in writer.sources.values())
    if not (has_files or writer.tables.count(SUBTITLES)):
        return files
    own = {id: file for id, file in files.items() if id in writer.sources}
    if not own:
        raise NarravidError("no feature file is named for the id of a video in the corpus")
    if strays := len(files) - len(own):
        log.warning("Passed over %d files of videos that the corpus does not hold", strays)
    return own


def _check_width(writer: CorpusWriter, files: dict[str, FeatureFile], stream: Stream) -> None:
    width = next(iter(files.values())).width
    stored = next(writer.tables.records(features_of(stream), FeatureBlock), None)
    if stored and (expected := stored[1].rows.shape[1]) != width:
        raise ModelError(f"the corpus's {stream.encoder} rows are {expected} wide, not {width}")


def _check_rate(writer: CorpusWriter, files: dict[str, FeatureFile], rate: float) -> None:
    rates = [
        files[id].rows / media.shape.duration
        for id, media in writer.tables.records(MEDIA, Media)
        if id in files and media.shape.duration * rate >= _TELLING_ROWS
        if writer.sources[id].file or writer.sources[id].stated_duration
    ]
    if rates and not 0.75 < (typical := median(rates)) / rate < 1.3:
        raise UsageError(f"these files have about {typical:.2g} rows a second, not {rate:g}")
