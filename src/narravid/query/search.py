"""`search`: the moments that show a query, that say it, or both."""

import os
from pathlib import Path
from typing import get_args

from narravid.configuration import refuse_unknown
from narravid.corpus import Corpus
from narravid.corpus.lookups import Place, matching_clips, nearest_moments, rows_at
from narravid.corpus.tables import SOURCES
from narravid.errors import ModelError, UsageError
from narravid.limits import MAX_HITS, MAX_QUERY_CHARACTERS
from narravid.models.checkpoints import Checkpoint, canonical_name, stream_made_by
from narravid.models.encoder import text_encoder
from narravid.models.hardware import Hardware
from narravid.query.hits import Hit
from narravid.query.scoring import picture_scores
from narravid.records import Source, Stream
from narravid.settings import SearchBy

_SHORTLIST = 100

# What speech adds to a picture's cosine, which is about 0.1 higher for a match than for a miss:
# this much for the best text match, and this much more for any that has every word of the query.
_TEXT_RANK_WEIGHT = 0.01
_EVERY_WORD_WEIGHT = 0.04


def search(
    corpus: str | os.PathLike[str],
    query: str,
    *,
    by: SearchBy = "both",
    k: int = 10,
    model: str | os.PathLike[str] | None = None,
) -> list[Hit]:
    """The `k` best moments, best first. In a corpus without features, "both" means speech.

    `model` names the encoder whose features to search, where that is not the latest.
    """
    query = _checked(query, by, k)
    shortlist = max(_SHORTLIST, 2 * k)
    with Corpus.open(corpus) as opened:
        if by == "speech" or (by == "both" and model is None and not _can_see(opened)):
            scores = matching_clips(opened, query, shortlist, every_word=False)
        else:
            scores = _speech_bonus(opened, query, shortlist) if by == "both" else {}
            stream, checkpoint = _fitting_encoder(opened, os.fspath(model) if model else None)
            vector = text_encoder(checkpoint, Hardware()).encode([query])
            places = {*scores, *nearest_moments(opened, stream, vector[0], shortlist)}
            for place, rows in rows_at(opened, stream, places).items():
                scores[place] = scores.get(place, 0.0) + float(picture_scores(rows, vector)[0])
        best = _best_spans(scores)[:k]
        sources = opened.tables.records(SOURCES, Source, {place.video_id for place in best})
        paths = {id: Path(source.file.path) for id, source in sources if source.file}
    return [Hit(p.video_id, paths.get(p.video_id), p.start, p.end, scores[p], p.text) for p in best]


def _can_see(corpus: Corpus) -> bool:
    return corpus.has_features and bool(corpus.stream.revision)


def _checked(query: str, by: str, k: int) -> str:
    refuse_unknown("way to search", [by], get_args(SearchBy))
    if not 1 <= k <= MAX_HITS:
        raise UsageError(f"k must be from 1 to {MAX_HITS:,}, not {k}")
    if len(query) > MAX_QUERY_CHARACTERS:
        raise UsageError(f"the query is longer than {MAX_QUERY_CHARACTERS:,} characters")
    if not (query := " ".join(query.encode(errors="ignore").decode().split())):
        raise UsageError("the query is empty")
    return query


def _best_spans(scores: dict[Place, float]) -> list[Place]:
    """Best first. A span with several captions comes once, with its best."""
    spans: dict[object, Place] = {}
    for place in sorted(scores, key=lambda place: (-scores[place], place)):
        spans.setdefault(place[:3], place)
    return list(spans.values())


def _speech_bonus(corpus: Corpus, query: str, count: int) -> dict[Place, float]:
    complete = matching_clips(corpus, query, count, every_word=True)
    matches = matching_clips(corpus, query, count, every_word=False) | complete
    best = max(matches.values(), default=0.0) or 1.0
    return {
        place: _TEXT_RANK_WEIGHT * score / best + _EVERY_WORD_WEIGHT * (place in complete)
        for place, score in matches.items()
    }


def _fitting_encoder(corpus: Corpus, model: str | None) -> tuple[Stream, Checkpoint]:
    """A query can be compared only with rows from the very same weights."""
    latest = corpus.stream
    name = canonical_name(model) if model else latest.encoder
    if name == latest.encoder and not latest.revision:
        raise ModelError(f"the {name} features have no model to encode a query: search by speech")
    if stream := stream_made_by(name, corpus.manifest.streams):
        return stream, Checkpoint(name, stream.revision)
    if model is None:
        raise ModelError(f"{name} has changed since it made the corpus's features: build again")
    raise ModelError(f"{name} does not fit the corpus, whose features are from {latest.encoder}")
