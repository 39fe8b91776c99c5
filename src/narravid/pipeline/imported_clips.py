"""iVQA times its clips within whole videos, but features or files may hold just the clip.

Only their length tells which, and they can be imported before the questions or after them.
"""

import logging
from contextlib import suppress
from dataclasses import replace

from narravid import media
from narravid.corpus import CorpusWriter
from narravid.errors import InputError
from narravid.ledger import IMPORTED, MEDIA, QUESTIONS, Entry
from narravid.records import Media, Triplet
from narravid.runner.stage import result_of
from narravid.sources import FoundVideo

log = logging.getLogger(__name__)

_SLACK_SECONDS = 2.0


def count_from_clips(writer: CorpusWriter) -> None:
    """Where a video is just the clip that is asked about, have the questions' spans begin at 0."""
    asked = _questions(writer)
    for id, opened in writer.records(MEDIA, Media, asked).items():
        first = asked[id][0]
        seconds = writer.sources[id].features_duration or _seconds(opened)
        if first.start and seconds and _is_just_the_clip(first, seconds):
            moved = [replace(q, start=0.0, end=q.end - q.start) for q in asked[id]]
            writer.store(id, Entry(QUESTIONS, IMPORTED, result_of(moved)), moved)
    writer.commit()


def without_whole_videos(
    writer: CorpusWriter, files: dict[str, FoundVideo]
) -> dict[str, FoundVideo]:
    """Leave out the files that hold more than the clip which their video's features cover."""
    whole = set()
    for id, (first, *_) in _questions(writer).items():
        seconds = writer.sources[id].features_duration
        if id in files and seconds and _is_just_the_clip(first, seconds):
            with suppress(InputError):  # which the stage that opens it will record
                if media.probe(files[id].path, lambda _: None).duration > seconds + _SLACK_SECONDS:
                    whole.add(id)
    if whole:
        log.warning(
            "Passed over %d whole videos, whose features cover only a clip: to use them, import "
            "the questions into another corpus without s3d.pth",
            len(whole),
        )
    return {id: file for id, file in files.items() if id not in whole}


def _questions(writer: CorpusWriter) -> dict[str, list[Triplet]]:
    """Those of the videos that are asked about one span only."""
    if "ivqa" not in writer.manifest.benchmarks:
        return {}
    asked = writer.records(QUESTIONS, Triplet, writer.sources)
    return {id: own for id, own in asked.items() if len({(q.start, q.end) for q in own}) == 1}


def _seconds(opened: list[Media]) -> float:
    return opened[0].shape.duration if opened else 0.0


def _is_just_the_clip(question: Triplet, seconds: float) -> bool:
    # A clip at the very end of its video can be shorter than it is said to be.
    return seconds <= question.end - question.start + _SLACK_SECONDS
