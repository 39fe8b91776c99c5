"""Keeping the videos that a model learned from out of its test.

A video is known by the digest of its features: ids recur in unrelated corpora, and rows do not.
"""

import logging
from collections.abc import Collection, Iterable
from pathlib import Path

import numpy as np

from narravid.corpus import Corpus
from narravid.corpus.entries import stage_results
from narravid.errors import CorpusError, ModelError
from narravid.files import PathLike, replacing
from narravid.ledger import features_of
from narravid.records import Video

log = logging.getLogger(__name__)

_SEEN = "seen.npy"


def note_seen(model: Path, corpus: Corpus, video_ids: Collection[str], start: Path | None) -> None:
    """A model has also seen all that the one it started from had."""
    marks = _seen_by(start).union(*_marks(corpus, video_ids).values())
    with replacing(model / _SEEN) as file:
        np.save(file, np.array(sorted(marks), np.uint64))


def unseen(corpus: Corpus, videos: list[Video], models: Iterable[PathLike | None]) -> list[Video]:
    if not (seen := set[int]().union(*map(_seen_by, models))):
        return videos
    marks = _marks(corpus, {video.id for video in videos})
    if not (kept := [video for video in videos if seen.isdisjoint(marks[video.id])]):
        raise CorpusError(f"the model was trained on all {len(videos):,} videos of this test")
    if count := len(videos) - len(kept):
        log.warning("Left out %d of %d videos: the model was trained on them", count, len(videos))
    return kept


def _marks(corpus: Corpus, video_ids: Collection[str]) -> dict[str, list[int]]:
    results = stage_results(corpus.tables, list(map(features_of, corpus.manifest.streams)))
    return {id: [int(own, 16) for own in results.get(id, ()) if own] for id in video_ids}


def _seen_by(model: PathLike | None) -> set[int]:
    if model is None or not (path := Path(model).expanduser() / _SEEN).is_file():
        return set()
    try:
        return set(np.load(path).astype(np.uint64).ravel().tolist())
    except (OSError, ValueError, EOFError) as error:
        raise ModelError(f"{path} is damaged: {error}") from error
