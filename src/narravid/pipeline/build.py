"""`build`: bring a corpus up to date with its videos and its settings."""

import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from narravid.configuration import checked, preset_values, read_config, refuse_unknown
from narravid.corpus import CorpusWriter, is_corpus
from narravid.errors import ModelError, NarravidError, UsageError
from narravid.formats.outputs import is_export
from narravid.languages import normalise_language
from narravid.models.checkpoints import canonical_name, find_checkpoint, is_folder
from narravid.models.hardware import Hardware, choose_hardware
from narravid.pipeline.plan import plan
from narravid.pipeline.registry import Registry
from narravid.query.status import Status, status
from narravid.records import Stream
from narravid.runner.run import Runner
from narravid.settings import AUTO, BUILT_IN, MODEL_SETTINGS, RunOptions, Settings
from narravid.sources import FoundVideo, find_videos
from narravid.workers import available_cores

log = logging.getLogger(__name__)

PathLike = str | os.PathLike[str]

# Each worker holds its own copy of a model, so further cores become threads instead.
_MAX_CPU_WORKERS = 8
_ACCELERATOR_WORKERS = 2
_IGNORED_FILES_NAMED = 10


def build(
    sources: PathLike | Iterable[PathLike],
    corpus: PathLike,
    *,
    config: PathLike | None = None,
    preset: str | None = None,
    progress: bool = True,
    **settings: Any,
) -> Status:
    """Add the videos in `sources` to a corpus, and do whatever is new or changed for all it holds.

    `settings` are the fields of `Settings` and `RunOptions`. They override the `config` file, which
    overrides the `preset`, which overrides what the corpus remembers. A video that fails is
    recorded in the returned status and stops no other.
    """
    folder = Path(corpus).absolute()
    paths = [Path(sources)] if isinstance(sources, str | os.PathLike) else list(map(Path, sources))
    values = preset_values(preset) if preset else {}
    values = values | (read_config(Path(config)) if config else {}) | settings
    refuse_unknown("setting", values, [f.name for f in (*fields(Settings), *fields(RunOptions))])
    options = checked(RunOptions, values)
    given = _given_settings(values)
    found = _find(paths)

    with CorpusWriter.open(folder, create=bool(paths)) as writer, _undoing_bad_models(writer):
        chosen = checked(Settings, writer.manifest.settings | given)
        hardware = choose_hardware(options.device, chosen.precision)
        stream = None if "features" in options.skip else _use_stream(writer, chosen.encoder)
        stages = list(plan(chosen, stream, hardware, options.skip))
        writer.manifest.settings = asdict(chosen)
        Registry(writer).register([*_look_again(writer, found), *found])
        if options.retry_failed:
            _outdate_failures(writer)
        workers = options.workers or _default_workers(hardware)
        Runner(writer, workers, options.deadline_seconds, progress).run(stages)
    return status(folder)


@contextmanager
def _undoing_bad_models(writer: CorpusWriter) -> Iterator[None]:
    """A model that turns out to be unusable is not remembered, so the corpus works as before."""
    manifest = writer.manifest
    before = manifest.settings, manifest.recipes, list(manifest.streams)
    try:
        yield
    except ModelError:
        if before[0]:
            manifest.settings, manifest.recipes, manifest.streams = before
        writer.commit()
        raise


def _given_settings(values: dict[str, Any]) -> dict[str, Any]:
    """Check what the user asked for before the corpus is touched, and spell it in one way."""
    settings = checked(Settings, values)
    given = {name: value for name, value in asdict(settings).items() if name in values}
    if settings.language != AUTO:
        given["language"] = normalise_language(settings.language)
        if given["language"] is None:
            raise UsageError(f"unknown language {settings.language!r}: give a code such as en")
    for name in MODEL_SETTINGS:
        if name in given and (name, given[name]) != ("punctuator", BUILT_IN):
            given[name] = find_checkpoint(canonical_name(given[name])).name
    return given


def _find(paths: list[Path]) -> list[FoundVideo]:
    scan = find_videos(paths, exclude=lambda folder: is_corpus(folder) or is_export(folder))
    for path, problem in scan.ignored[:_IGNORED_FILES_NAMED]:
        log.warning("Ignored %s (%s)", path, problem)
    if (more := len(scan.ignored) - _IGNORED_FILES_NAMED) > 0:
        log.warning("Ignored %d more files", more)
    if paths and not scan.videos:
        raise NarravidError(f"no videos found in {', '.join(map(str, paths))}")
    return scan.videos


def _look_again(writer: CorpusWriter, found: list[FoundVideo]) -> list[FoundVideo]:
    """The corpus's other videos as they are now. One that is gone keeps its records."""
    known = {source.file.path for source in writer.sources.values() if source.file}
    others = known - {str(video.path) for video in found}
    present = [Path(path) for path in others if os.path.isfile(path)]
    return find_videos(present, exclude=lambda folder: True).videos


def _use_stream(writer: CorpusWriter, encoder: str) -> Stream:
    """The encoder's stream. A Hub model stays at the revision that the corpus began with."""
    streams = writer.manifest.streams
    stream = next((s for s in streams if s.encoder == encoder and not is_folder(encoder)), None)
    stream = stream or Stream(encoder, find_checkpoint(encoder).revision)
    streams[:] = [*(other for other in streams if other.key != stream.key), stream]
    return stream


def _outdate_failures(writer: CorpusWriter) -> None:
    for video_id, entries in writer.ledger.items():
        for stage in [entry.stage for entry in entries.values() if entry.failed]:
            writer.outdate(video_id, stage)


def _default_workers(hardware: Hardware) -> int:
    most = _MAX_CPU_WORKERS if hardware.device == "cpu" else _ACCELERATOR_WORKERS
    return min(available_cores(), most)
