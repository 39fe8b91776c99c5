"""`import`: bring in captions or features that were made elsewhere."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import asdict
from functools import partial
from pathlib import Path

from narravid.configuration import checked, refuse_unknown
from narravid.corpus import CorpusWriter
from narravid.errors import NarravidError, UsageError
from narravid.files import PathLike
from narravid.formats.feature_files import list_feature_files
from narravid.formats.msrvtt import read_msrvtt
from narravid.ledger import IMPORTED, SUBTITLES, Entry
from narravid.pipeline.duplicates import link_copies
from narravid.pipeline.imported_features import feature_stream, store_features
from narravid.pipeline.plan import plan_after_import
from narravid.pipeline.registry import Registry, state_facts
from narravid.query.status import Status, status
from narravid.records import Source, Transcript
from narravid.runner.run import Runner
from narravid.runner.stage import result_of
from narravid.settings import Filters, RunOptions, Settings
from narravid.sources import FoundVideo, find_videos
from narravid.workers import available_cores

log = logging.getLogger(__name__)


# Each reads a path into videos and their captions.
IMPORTERS = {"msrvtt": read_msrvtt}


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
    store = _read(format, path, encoder, rate)

    with CorpusWriter.open(corpus, create=True) as writer:
        store(writer)
        if videos:
            _attach_files(writer, found)
        remembered = writer.manifest.settings
        settings = checked(Settings, remembered)
        writer.manifest.settings = asdict(settings) | asdict(checked(Filters, remembered))
        stream = next(reversed(writer.manifest.streams), None)
        runner = Runner(writer, available_cores(), RunOptions().deadline_seconds, progress)
        runner.run(plan_after_import(settings, stream))
        if stream:
            link_copies(writer, stream, shows_progress=progress)
    return status(corpus)


def _read(
    format: str, path: Path, encoder: PathLike | None, rate: float | None
) -> Callable[[CorpusWriter], None]:
    """Check the input before the corpus is touched, and return what stores it."""
    if format == "features":
        files = list_feature_files(path)
        stream = feature_stream(encoder, rate, width=next(iter(files.values())).width)
        return partial(store_features, files=files, stream=stream)
    if encoder is not None or rate is not None:
        raise UsageError("an encoder and a rate are for importing features only")
    if not (listed := list(IMPORTERS[format](path))):
        raise NarravidError(f"{path} lists no videos")
    return partial(_store_captions, listed=listed)


def _store_captions(
    writer: CorpusWriter, listed: Iterable[tuple[Source, Transcript | None]]
) -> None:
    replaced: Counter[str] = Counter()
    for source, transcript in listed:
        old = writer.sources.get(source.id)
        replaced["split"] += bool(old and old.split and source.split not in (None, old.split))
        state_facts(writer, source)
        if transcript:
            before = writer.ledger[source.id].get(SUBTITLES)
            entry = Entry(SUBTITLES, IMPORTED, result_of([transcript]))
            replaced["captions"] += bool(before and before.result not in ("", entry.result))
            writer.store(source.id, entry, [transcript])
    for what, count in (+replaced).items():
        log.warning("A later file replaces the %s of %d videos", what, count)


def _attach_files(writer: CorpusWriter, found: list[FoundVideo]) -> None:
    """Give each video that lacks a file the one that is named for it."""
    lacking = {id for id, source in writer.sources.items() if source.file is None}
    own = {video.path.stem: video for video in found if video.path.stem in lacking}
    Registry(writer).register(list(own.values()))
    if missing := len(lacking) - len(own):
        log.warning("%d of %d videos have no file", missing, len(writer.sources))
