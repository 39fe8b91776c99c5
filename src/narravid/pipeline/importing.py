"""`import`: bring in benchmarks, captions, triplets or features that were made elsewhere."""

from collections.abc import Iterator
from functools import partial
from itertools import chain
from pathlib import Path

from narravid.configuration import checked, refuse_unknown, to_remember
from narravid.corpus import CorpusWriter
from narravid.errors import NarravidError, UsageError
from narravid.files import PathLike
from narravid.formats.catalogue import FEATURES, IMPORT_FORMATS, IMPORTERS
from narravid.formats.importers.feature_files import read_features
from narravid.formats.importers.imported import ImportedVideo
from narravid.ledger import CLIPS
from narravid.pipeline.duplicates import link_copies
from narravid.pipeline.imported_clips import count_from_clips
from narravid.pipeline.imported_features import feature_stream
from narravid.pipeline.imported_files import attach_files
from narravid.pipeline.intake import Intake, in_portions
from narravid.pipeline.plan import plan_after_import
from narravid.query.status import Status, status
from narravid.runner.run import Runner, expect
from narravid.settings import RunOptions, Settings
from narravid.sources import find_videos
from narravid.workers import available_cores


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
    """Import a data set, whose video files may lie in `videos`, or "features" and their `encoder`.

    What is imported counts as finished. `build` adds what needs a model.
    """
    refuse_unknown("format", [format], IMPORT_FORMATS)
    path = Path(path)
    if not path.exists():
        raise UsageError(f"cannot read {path}: no such file or folder")
    found = find_videos([Path(videos)], exclude=lambda _: False).videos if videos else []
    portions = in_portions(_read(format, path, encoder, rate))
    # Most files fit in one portion, and so are checked whole before the corpus is touched.
    if not (first := next(portions, None)):
        raise NarravidError(f"{path} lists no videos")

    with CorpusWriter.open(corpus, create=True) as writer:
        with writer.all_or_nothing():
            settings = _adopt(writer, format)
            has_rival_splits = format in IMPORTERS and IMPORTERS[format].has_rival_splits
            intake = Intake(writer, settings, path, may_train_on_tests=has_rival_splits)
            intake.store(chain([first], portions), shows_progress=progress)
        count_from_clips(writer)
        if videos:
            attach_files(writer, found)
        stream = next(reversed(writer.manifest.streams), None)
        expect(writer, stages := plan_after_import(settings, stream))
        runner = Runner(writer, available_cores(), RunOptions().deadline_seconds, progress)
        runner.run(stages)
        if videos:
            count_from_clips(writer)
        if stream:
            link_copies(writer, stream, shows_progress=progress)
        intake.report(expects_files=bool(videos))
    return status(corpus)


def _read(
    format: str, path: Path, encoder: PathLike | None, rate: float | None
) -> Iterator[ImportedVideo]:
    if format == FEATURES:
        return read_features(path, partial(feature_stream, encoder, rate))
    if encoder is not None or rate is not None:
        raise UsageError("an encoder and a rate are for importing features only")
    return IMPORTERS[format].read(path)


def _adopt(writer: CorpusWriter, format: str) -> Settings:
    """Note what the corpus now holds, and settle the settings of a new one."""
    manifest, importer = writer.manifest, IMPORTERS.get(format)
    if importer and importer.is_benchmark and format not in manifest.benchmarks:
        manifest.benchmarks.append(format)
    has_own_clips = writer.tables.count(CLIPS) or any(s.file for s in writer.sources.values())
    if importer and importer.has_lines and not has_own_clips:
        manifest.settings["clips"] = "lines"
    manifest.settings = to_remember(manifest.settings)
    return checked(Settings, manifest.settings)
