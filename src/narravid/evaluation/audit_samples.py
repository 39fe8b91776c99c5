"""Drawing the sample for an audit. It is stored, so every rater sees the same items."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby
from operator import attrgetter

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from narravid.corpus import Corpus
from narravid.corpus.labels import Audit, AuditKind, Subject
from narravid.corpus.verdicts import clip_verdicts, triplet_verdicts
from narravid.errors import CorpusError, UsageError
from narravid.records import Clip, Triplet, Video

MAX_SAMPLE = 2_000

# An audit sets the visibility threshold, so it must also see what only that threshold rejects.
_UNDER_THE_THRESHOLD = ["not_visible", "answer_not_visible"]


def draw_audit(
    corpus: Corpus, kind: AuditKind, *, size: int, seed: int = 0, kept_only: bool = False
) -> Audit:
    """A uniform sample of the clips or triplets of the videos that can be labelled.

    A larger sample with the same seed begins with the smaller one, and shares its labels.
    """
    if not 1 <= size <= MAX_SAMPLE or not 0 <= seed < 2**63:
        raise UsageError(f"a sample has from 1 to {MAX_SAMPLE:,} items, and a seed from 0 up")
    ids = [video.id for video in corpus.videos() if can_be_labelled(video)]
    verdicts = (clip_verdicts if kind == "visibility" else triplet_verdicts)(corpus, ids)
    allowed = pa.array([None, *([] if kept_only else _UNDER_THE_THRESHOLD)], pa.string())
    eligible = (table.filter(pc.is_in(table["rejection"], allowed)) for table in verdicts)
    if not (drawn := _draw(eligible, size, seed)):
        records = "clips" if kind == "visibility" else "triplets"
        raise CorpusError(f"{corpus.folder} has no such {records} in videos that can be watched")
    scores = _subjects(corpus, kind, drawn)
    for known in map(corpus.labels.audit, corpus.labels.audit_ids()):
        if known == Audit(known.id, kind, seed, kept_only, scores):
            return known
    return corpus.labels.add_audit(kind, seed, kept_only, scores)


def can_be_labelled(video: Video) -> bool:
    """Imported captions may belong to a file that no build has opened, and that cannot play."""
    return bool(video.path and video.width) and not video.excluded


def _draw(tables: Iterable[pa.Table], size: int, seed: int) -> list[tuple[str, int]]:
    """The (video id, ordinal) of the rows that drew the lowest lots."""
    random = np.random.default_rng(seed)
    lowest: list[tuple[float, str, int]] = []
    for table in tables:
        lots = random.random(len(table))
        rows = np.argsort(lots)[:size]
        keys = (table[name].take(rows).to_pylist() for name in ("video_id", "ordinal"))
        lowest = sorted([*lowest, *zip(lots[rows], *keys, strict=True)])[:size]
    return [(video_id, ordinal) for _, video_id, ordinal in lowest]


def _subjects(
    corpus: Corpus, kind: AuditKind, drawn: list[tuple[str, int]]
) -> dict[Subject, float | None]:
    footage, wanted = corpus.footage({video_id for video_id, _ in drawn}), set(drawn)
    records: Iterable[Clip | Triplet] = (
        corpus.clips(footage)
        if kind == "visibility"
        else corpus.triplets(footage, with_rejected=True)
    )
    found = {
        (video_id, ordinal): _scored(record, footage[video_id])
        for video_id, own in groupby(records, attrgetter("video_id"))
        for ordinal, record in enumerate(own)
        if (video_id, ordinal) in wanted
    }
    return dict(found[key] for key in drawn)


def _scored(record: Clip | Triplet, footage: str) -> tuple[Subject, float | None]:
    """A realigned clip is judged where it is shown, which is the span that its score is of."""
    subject = Subject(record.video_id, footage, record.start, record.end)
    if isinstance(record, Triplet):
        asked = replace(subject, text=record.question, answer=record.answer)
        return asked, record.scores.get("visibility")
    start, end = record.shown_span
    return replace(subject, start=start, end=end, text=record.text), record.visibility
