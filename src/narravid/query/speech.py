"""What it adds to a picture's score that the query is also said."""

from narravid.corpus import Corpus
from narravid.corpus.lookups import Place, matching_clips

# A picture's cosine is about 0.1 higher for a match than for a miss. Speech adds this much for the
# best text match, and this much more for any that has every word of the query.
_TEXT_RANK_WEIGHT = 0.01
_EVERY_WORD_WEIGHT = 0.04
# Within one video, the sentence that fits best is usually the one that is meant.
_TEXT_RANK_WEIGHT_WITHIN = 0.08


def speech_bonus(
    corpus: Corpus, query: str, count: int, *, within: str | None = None
) -> dict[Place, float]:
    matches = complete = matching_clips(corpus, query, count, every_word=True, within=within)
    if len(complete) < count:
        matches = matching_clips(corpus, query, count, every_word=False, within=within) | complete
    best = max(matches.values(), default=0.0) or 1.0
    weight = _TEXT_RANK_WEIGHT_WITHIN if within else _TEXT_RANK_WEIGHT
    return {
        place: weight * score / best + _EVERY_WORD_WEIGHT * (place in complete)
        for place, score in matches.items()
    }
