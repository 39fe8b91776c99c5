"""`build`: bring a corpus up to date with its videos and its settings."""

import logging
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from narravid.configuration import checked, given_values, to_remember
from narravid.corpus import CorpusWriter, is_corpus
from narravid.corpus.manifest import read_manifest
from narravid.download_settings import SiteOptions
from narravid.errors import ModelError, UsageError
from narravid.files import PathLike
from narravid.formats.outputs import is_export
from narravid.languages import normalise_language
from narravid.models.checkpoints import canonical_name, find_checkpoint, is_folder, stream_for
from narravid.models.hardware import Hardware, choose_hardware
from narravid.pipeline.downloads import Downloads
from narravid.pipeline.duplicates import link_copies
from narravid.pipeline.plan import plan
from narravid.pipeline.registry import Registry
from narravid.pipeline.triplets import implied_model
from narravid.query.status import Status, status
from narravid.records import Stream
from narravid.runner.cluster.connection import connected
from narravid.runner.run import Runner, expect
from narravid.runner.stage import Stage
from narravid.settings import (
    AUTO,
    MODEL_SETTINGS,
    PRESETS,
    REMEMBERED,
    RunOptions,
    Settings,
    Tracks,
)
from narravid.sources import FoundVideo, find_videos
from narravid.sources.downloading import Wishes
from narravid.sources.named import sort_sources
from narravid.sources.sites import check_site_options

log = logging.getLogger(__name__)

# Inside the corpus, where no search of a source folder goes.
_DOWNLOADS = "downloads"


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

    A source is a folder, a file, an address, or a list of ids or addresses. `settings` are the
    fields of `Settings`, `Filters`, `Tracks`, `RunOptions` and `SiteOptions`. They override the
    `config` file, which overrides the `preset`, which overrides what the corpus remembers. A video
    that fails is recorded in the returned status and stops no other.
    """
    values = given_values([*REMEMBERED, RunOptions, SiteOptions], PRESETS, preset, config, settings)
    options, site = checked(RunOptions, values), checked(SiteOptions, values)
    given = _given_settings(values, corpus)
    check_site_options(site)
    named = sort_sources(sources, exclude=lambda folder: is_corpus(folder) or is_export(folder))
    listed = list(named.listed_videos())

    with connected(options.ray), CorpusWriter.open(corpus, create=bool(named)) as writer:
        remembered, streams = writer.manifest.settings, writer.manifest.streams
        given |= implied_model(given, remembered, preset)
        if writer.sources:
            _announce_changes(remembered, given, len(writer.sources))
        stages, stream = _adopt(writer, remembered | given, options)
        registry = Registry(writer)
        addresses = registry.enlist(listed, site) if listed else {}
        registry.register([*_look_again(writer, named.videos), *named.videos])
        if options.retry_failed:
            _outdate_failures(writer)
        folder = Path(writer.manifest.settings["downloads"] or writer.folder / _DOWNLOADS).resolve()
        downloads = Downloads(
            writer, folder, _wishes(remembered | given), site, addresses, progress
        )
        downloads.fetch(retry=options.retry_failed)
        runner = Runner(
            writer, options.workers, options.deadline_seconds, progress, bool(options.ray)
        )
        try:
            runner.run(stages)
        except ModelError:
            # A model that turns out to be unusable is not remembered, so search works as before.
            if remembered:
                models = {
                    k: v for k, v in remembered.items() if k in (*MODEL_SETTINGS, "generator")
                }
                writer.manifest.streams = streams
                _adopt(writer, remembered | given | models, options)
                writer.commit()
            raise
        if stream:
            link_copies(writer, stream, shows_progress=progress)
    return status(corpus)


def _adopt(
    writer: CorpusWriter, values: dict[str, Any], options: RunOptions
) -> tuple[list[Stage], Stream | None]:
    """Make these the corpus's settings, and plan the work that they call for."""
    settings = checked(Settings, values)
    # On a cluster each node settles its own, and the driver may have no GPU.
    hardware = (Hardware if options.ray else choose_hardware)(options.device, settings.precision)
    stream = None
    if "features" not in options.skip:
        writer.use_stream(stream := stream_for(settings.encoder, writer.manifest.streams))
    stages = list(plan(settings, options, stream, hardware))
    writer.manifest.settings = to_remember(values)
    expect(writer, stages)
    return stages, stream


def _announce_changes(remembered: dict[str, Any], given: dict[str, Any], videos: int) -> None:
    for name, value in given.items():
        # The files that are already downloaded stay where they are.
        if name != "downloads" and (old := remembered.get(name, value)) != value:
            log.warning(
                "%s changes from %s to %s, also for the %d videos held", name, old, value, videos
            )


def _given_settings(values: dict[str, Any], corpus: PathLike) -> dict[str, Any]:
    """Check what the user asked for before the corpus is touched, and spell it in one way."""
    settings = checked(Settings, values)
    given = {name: value for name, value in to_remember(values).items() if name in values}
    if settings.language != AUTO:
        given["language"] = normalise_language(settings.language)
        if given["language"] is None:
            raise UsageError(f"unknown language {settings.language!r}: give a code such as en")
    remembered = read_manifest(Path(corpus)).settings if is_corpus(Path(corpus)) else {}
    # A server's name for its model is its own, even if it looks like a path.
    served = {"question_model"} if (remembered | given).get("generator") == "server" else set()
    for name in (given.keys() & MODEL_SETTINGS) - served:
        given[name] = canonical_name(given[name])
        if is_folder(given[name]):
            find_checkpoint(given[name])
    if given.get("downloads"):
        given["downloads"] = os.path.realpath(os.path.expanduser(given["downloads"]))  # noqa: PTH111
    return given


def _wishes(values: dict[str, Any]) -> Wishes:
    language, tracks = checked(Settings, values).language, checked(Tracks, values)
    return Wishes(
        tracks.download_short_side,
        sound=True,
        narration=True,
        language=None if language == AUTO else language,
        translated=tracks.translated_captions,
    )


def _look_again(writer: CorpusWriter, found: list[FoundVideo]) -> list[FoundVideo]:
    """The corpus's other videos as they are now. One that is gone keeps its records."""
    known = {source.file.path for source in writer.sources.values() if source.file}
    others = known - {str(video.path) for video in found}
    present = [Path(path) for path in others if os.path.isfile(path)]
    return find_videos(present, exclude=lambda folder: True).videos


def _outdate_failures(writer: CorpusWriter) -> None:
    for video_id, entries in writer.ledger.items():
        for stage in [entry.stage for entry in entries.values() if entry.failed]:
            writer.outdate(video_id, stage)
