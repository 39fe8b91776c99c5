"""`import`: bring in captions or features that were made elsewhere."""

import logging
import os
from collections.abc import Iterable
from dataclasses import asdict, fields, replace
from pathlib import Path
from statistics import median
from typing import Any

from narravid.configuration import checked, refuse_unknown
from narravid.corpus import CorpusWriter
from narravid.errors import ModelError, NarravidError, UsageError
from narravid.formats.feature_files import FeatureFile, list_feature_files
from narravid.formats.msrvtt import read_msrvtt
from narravid.ledger import IMPORTED, MEDIA, SUBTITLES, Entry, features_of
from narravid.limits import MAX_ROWS_PER_SECOND
from narravid.models.checkpoints import canonical_name, embedding_width, find_checkpoint
from narravid.pipeline.plan import plan_after_import
from narravid.pipeline.registry import Registry, safe_id
from narravid.query.status import Status, status
from narravid.records import BLOCK_ROWS, FeatureBlock, Media, Source, Stream, Transcript
from narravid.runner.run import Runner
from narravid.runner.stage import result_of
from narravid.settings import RunOptions, Settings
from narravid.sources import find_videos
from narravid.workers import available_cores

log = logging.getLogger(__name__)

PathLike = str | os.PathLike[str]

# Each reads a path into videos and their captions.
IMPORTERS = {"msrvtt": read_msrvtt}

_BYTES_PER_COMMIT = 64 * 2**20


def import_(
    corpus: PathLike,
    format: str,
    path: PathLike,
    *,
    videos: PathLike | None = None,
    encoder: PathLike | None = None,
    rate: float | None = None,
    progress: bool = True,
) -> Status:
    """Import a benchmark, whose video files may lie in `videos`, or "features" and their `encoder`.

    What is imported counts as finished. `build` adds what needs a model.
    """
    refuse_unknown("format", [format], [*IMPORTERS, "features"])
    path = Path(path)
    if not path.exists():
        raise UsageError(f"cannot read {path}: no such file or folder")
    found = find_videos([Path(videos)], exclude=lambda _: False).videos if videos else []
    if format == "features":
        files = list_feature_files(path)
        stream = _stream(encoder, rate, width=next(iter(files.values())).width)
    elif encoder is not None or rate is not None:
        raise UsageError("an encoder and a rate are for importing features only")
    elif not (listed := list(IMPORTERS[format](path))):
        raise NarravidError(f"{path} lists no videos")

    with CorpusWriter.open(corpus, create=True) as writer:
        if format == "features":
            _store_features(writer, files, stream)
        else:
            _store_captions(writer, listed)
        Registry(writer).register(own := [v for v in found if v.path.stem in writer.sources])
        if videos:
            log.info("Found files for %d of %d videos", len(own), len(writer.sources))
        settings = checked(Settings, writer.manifest.settings)
        writer.manifest.settings = asdict(settings) | writer.manifest.settings
        stages = plan_after_import(settings, next(reversed(writer.manifest.streams), None))
        Runner(writer, available_cores(), RunOptions().deadline_seconds, progress).run(stages)
    return status(corpus)


def _store_captions(
    writer: CorpusWriter, listed: Iterable[tuple[Source, Transcript | None]]
) -> None:
    for source, transcript in listed:
        _update(writer, source)
        if transcript:
            _store(writer, source.id, SUBTITLES, [transcript])


def _stream(encoder: PathLike | None, rate: float | None, *, width: int) -> Stream:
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


def _store_features(writer: CorpusWriter, files: dict[str, FeatureFile], stream: Stream) -> None:
    """Features go to the corpus's videos. In an empty corpus, each file makes a video."""
    if writer.sources:
        strays = len(files) - len(
            files := {id: f for id, f in files.items() if id in writer.sources}
        )
        if not files:
            raise NarravidError("no feature file is named for the id of a video in the corpus")
        if strays:
            log.info("Passed over %d files of videos that the corpus does not hold", strays)
    _check_fit(writer, files, stream)
    writer.use_stream(stream)
    writer.manifest.settings["encoder"] = stream.encoder
    held = 0
    for id, file in files.items():
        known = writer.sources.get(id)
        if known is None or known.stated_duration is None:
            _update(writer, Source(id, stated_duration=file.rows / stream.rows_per_second))
        rows = file.read(normalise=bool(stream.revision))
        firsts = range(0, len(rows), BLOCK_ROWS)
        blocks = [FeatureBlock(first, rows[first : first + BLOCK_ROWS]) for first in firsts]
        _store(writer, id, features_of(stream), blocks)
        if (held := held + rows.nbytes) > _BYTES_PER_COMMIT:
            writer.commit()
            held = 0


def _check_fit(writer: CorpusWriter, files: dict[str, FeatureFile], stream: Stream) -> None:
    width = next(iter(files.values())).width
    for _, block in writer.tables.records(features_of(stream), FeatureBlock):
        if (stored := block.rows.shape[1]) != width:
            raise ModelError(f"the corpus's {stream.encoder} rows are {stored} wide, not {width}")
        break
    rates = [
        files[id].rows / media.shape.duration
        for id, media in writer.tables.records(MEDIA, Media)
        if id in files and media.shape.duration * stream.rows_per_second >= 8
    ]
    if rates and not 0.75 < (typical := median(rates)) / stream.rows_per_second < 1.3:
        raise UsageError(
            f"these files have about {typical:.2g} rows a second, not {stream.rows_per_second:g}"
        )


def _update(writer: CorpusWriter, stated: Source) -> None:
    """Add a video, or take over what the import states about one that the corpus holds."""
    if not stated.id or safe_id(stated.id) != stated.id:
        raise NarravidError(f"{stated.id!r} cannot be a video's id: it is no safe file name")
    old = writer.sources.get(stated.id, stated)
    facts = {field.name: getattr(stated, field.name) for field in fields(Source)}
    new = replace(old, **{name: value for name, value in facts.items() if value})
    if new != writer.sources.get(stated.id):
        writer.put_source(new)
        if new.file is None and new.stated_duration != old.stated_duration:
            writer.outdate(new.id, MEDIA)


def _store(writer: CorpusWriter, video_id: str, stage: str, records: list[Any]) -> None:
    writer.store(video_id, Entry(stage, IMPORTED, result_of(records)), records)
