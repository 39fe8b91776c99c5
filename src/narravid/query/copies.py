"""Finding a video's copies: the index names a few suspects, and their rows are compared."""

from collections import defaultdict
from collections.abc import Iterator

from narravid.corpus import Corpus
from narravid.corpus.lookups import nearest_moments
from narravid.curation.footage import are_same_rows, is_same_footage, probes
from narravid.models.backbones.recipes import is_backbone
from narravid.records import Halves, Stream

_NEIGHBOURS = 48
_SUSPECTS = 12


def copies_in(corpus: Corpus, stream: Stream, rows: Halves, own_id: str | None) -> Iterator[str]:
    """The ids of the corpus's videos, other than `own_id`, that have the footage of `rows`."""
    is_copy = are_same_rows if is_backbone(stream.name) else is_same_footage
    suspicion: dict[str, float] = defaultdict(float)
    for vector in probes(rows, stream.rows_per_second):
        near = nearest_moments(corpus, stream, vector, _NEIGHBOURS, outside=own_id)
        for rank, video_id in enumerate(dict.fromkeys(place.video_id for place in near), 1):
            suspicion[video_id] += 1 / rank
    suspects = sorted(suspicion, key=lambda id: (-suspicion[id], id))[:_SUSPECTS]
    for video_id, others in corpus.all_features(suspects, stream):
        if is_copy(rows, others):
            yield video_id
