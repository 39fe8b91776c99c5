"""`search`: the moments that show a query, that say it, or both."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import get_args

from narravid.configuration import refuse_unknown
from narravid.corpus import Corpus
from narravid.corpus.lookups import Place, matching_clips, nearest_moments, rows_at, source_facts
from narravid.errors import UsageError
from narravid.files import PathLike
from narravid.query.hits import Hit
from narravid.query.model_index import index_of
from narravid.query.spaces import Space, can_see, open_space
from narravid.query.speech import speech_bonus
from narravid.query.wording import check_k, checked_text
from narravid.settings import SearchBy
from narravid.vectors import Vectors, unit

SHORTLIST = 100


def search(
    corpus: PathLike,
    query: str,
    *,
    by: SearchBy = "both",
    k: int = 10,
    model: PathLike | None = None,
    progress: bool = True,
) -> list[Hit]:
    """The `k` best moments, best first. In a corpus without features, "both" means speech.

    `model` is a trained embedding, or an encoder whose features are not the corpus's latest.
    """
    with Corpus.open(corpus) as opened:
        return search_in(opened, query, by=by, k=k, model=model, progress=progress)


def search_in(
    corpus: Corpus, query: str, *, by: SearchBy, k: int, model: PathLike | None, progress: bool
) -> list[Hit]:
    refuse_unknown("way to search", [by], get_args(SearchBy))
    query, shortlist = checked_text(query, "the query"), _shortlist(k)
    if by == "speech" or (by == "both" and model is None and not can_see(corpus)):
        return best_hits(corpus, matching_clips(corpus, query, shortlist, every_word=False), k)
    space = open_space(corpus, model)
    with index_of(corpus, space, shows_progress=progress) as index, ThreadPoolExecutor(1) as aside:
        # The words are looked up while the text model loads and runs.
        said = aside.submit(speech_bonus, corpus, query, shortlist) if by == "both" else None
        vector = space.embed_texts([query])
        near = nearest_moments(index, space.streams[0], vector[0], shortlist)
        bonus = said.result() if said else {}
    shown = place_scores(corpus, space, {*near, *bonus}, vector)
    return best_hits(
        corpus, {p: shown.get(p, 0.0) + bonus.get(p, 0.0) for p in {*shown, *bonus}}, k
    )


def similar_in(corpus: Corpus, video_id: str, start: float, end: float, *, k: int) -> list[Hit]:
    """The moments that look most like a span: of other videos, unless there are none."""
    place, stream = Place(video_id, start, end, ""), corpus.stream
    if (rows := rows_at(corpus, stream, [place]).get(place)) is None:
        raise UsageError(f"the corpus has no features for a video with the id {video_id!r}")
    nearest = partial(nearest_moments, corpus, stream, unit(unit(rows).mean(axis=0)), _shortlist(k))
    scores = nearest(outside=video_id) or {
        other: score for other, score in nearest().items() if other[:3] != place[:3]
    }
    return best_hits(corpus, scores, k)


def place_scores(
    corpus: Corpus, space: Space, places: Iterable[Place], vector: Vectors
) -> dict[Place, float]:
    """How well each place that has rows shows one embedded text, (1, width)."""
    places = sorted(places)
    rows = [rows_at(corpus, stream, places, space.rows_of) for stream in space.streams]
    if not (seen := [place for place in places if all(place in found for found in rows)]):
        return {}
    embedded = space.embed_excerpts([tuple(found[place] for found in rows) for place in seen])
    return {p: float(space.scores(e, vector)[0]) for p, e in zip(seen, embedded, strict=True)}


def best_hits(corpus: Corpus, scores: dict[Place, float], k: int) -> list[Hit]:
    """Best first. A span with several captions comes once, with its best."""
    spans: dict[object, Place] = {}
    for place in sorted(scores, key=lambda place: (-scores[place], place)):
        spans.setdefault(place[:3], place)
    best = list(spans.values())[:k]
    files = source_facts(corpus, {place.video_id for place in best}, "file")
    paths = {id: Path(file["path"]) for id, file in files.items() if file}
    return [Hit(p.video_id, paths.get(p.video_id), p.start, p.end, scores[p], p.text) for p in best]


def _shortlist(k: int) -> int:
    check_k(k)
    return max(SHORTLIST, 2 * k)
