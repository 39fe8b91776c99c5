"""`export`: write a corpus out in one of the formats."""

import logging
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from narravid.configuration import checked, given_values, refuse_unknown
from narravid.corpus import Corpus
from narravid.errors import CorpusError, Problem
from narravid.files import PathLike, writing
from narravid.filtering import SPLITS, one_of_each
from narravid.formats.catalogue import EXPORTERS
from narravid.formats.exporters.job import Export
from narravid.formats.exporters.options import Cutting, Selection
from narravid.formats.outputs import OutputFolder, alone_in
from narravid.records import Video

log = logging.getLogger(__name__)


class Exported(list[Path]):
    """The files of an export. `failures` says, by id, why a video's clips are missing."""

    def __init__(self, files: Iterable[Path], failures: Mapping[str, Problem]) -> None:
        super().__init__(files)
        self.failures = dict(failures)


def export(
    corpus: PathLike,
    format: str,
    out: PathLike,
    *,
    split: str | None = None,
    config: PathLike | None = None,
    progress: bool = True,
    **settings: Any,
) -> Exported:
    """Write into the folder `out`, and return the files. Each appears whole.

    `settings` are the fields of `Selection` and `Cutting`. Videos that overlap a benchmark or
    fail a collection filter are left out by default.
    """
    refuse_unknown("format", [format], EXPORTERS)
    values = given_values([Selection, Cutting], {}, None, config, settings)
    selection, cutting = checked(Selection, values), checked(Cutting, values)
    with Corpus.open(corpus) as opened:
        needs_sightings = selection.min_visibility or cutting.spans == "shown"
        if needs_sightings and opened.manifest.seeing_stream is None:
            raise CorpusError(f"{corpus} has no visibility scores: build it with its features")
        videos = _select(opened.videos(), split, selection)
        with writing(folder := Path(out)), alone_in(folder):
            job = Export(opened, videos, split, selection, cutting, OutputFolder(folder), progress)
            EXPORTERS[format].write(job)
            return Exported(job.out.finish(), job.failures)


def _select(videos: list[Video], split: str | None, selection: Selection) -> list[Video]:
    if split is not None:
        refuse_unknown("split", [split], sorted(SPLITS))
        videos = [video for video in videos if video.split == split]
    kept = [video for video in videos if selection.with_excluded or not video.excluded]
    if len(kept) < len(videos):
        log.warning(
            "Left out %d excluded videos; --with-excluded keeps them", len(videos) - len(kept)
        )
    return one_of_each(kept) if selection.without_duplicates else kept
