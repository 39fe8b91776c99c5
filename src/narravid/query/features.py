"""Finding the streams that a model reads in a corpus, and reading them side by side."""

from collections.abc import Collection, Iterator, Sequence

from narravid.corpus import Corpus
from narravid.errors import ModelError
from narravid.ledger import features_of
from narravid.models.saved import Features
from narravid.records import Excerpt, Stream

_VIDEOS_AT_ONCE = 16


def stream_named(corpus: Corpus, name: str, revision: str = "") -> Stream:
    """The latest stream of these exact weights or, where either side names none, of this name."""
    held = [s for s in reversed(corpus.manifest.streams) if features_of(s) in corpus.tables]
    for stream in held:
        if stream.revision == revision if stream.revision and revision else stream.name == name:
            return stream
    if any(stream.name == name for stream in held):
        raise ModelError(f"the {name} features in {corpus.folder} are from other weights")
    names = ", ".join(stream.name for stream in held) or "none"
    raise ModelError(f"{corpus.folder} has no features from {name}: it has {names}")


def fitting_streams(corpus: Corpus, wanted: Sequence[Features]) -> tuple[Stream, ...]:
    streams = tuple(stream_named(corpus, f.name, f.revision) for f in wanted)
    for features, stream in zip(wanted, streams, strict=True):
        if (width := corpus.feature_width(stream)) != features.width:
            raise ModelError(
                f"the model reads {features.name} rows that are {features.width} wide, "
                f"but those in {corpus.folder} are {width}"
            )
    return streams


def describe_features(corpus: Corpus, streams: Sequence[Stream]) -> tuple[Features, ...]:
    return tuple(Features(s.name, s.revision, corpus.feature_width(s)) for s in streams)


def videos_with_rows(corpus: Corpus, streams: Sequence[Stream]) -> set[str]:
    ids = (set(corpus.tables.value_counts(features_of(s), "video_id")) for s in streams)
    return set.intersection(*ids)


def whole_videos(
    corpus: Corpus, streams: Sequence[Stream], video_ids: Collection[str]
) -> Iterator[tuple[str, Excerpt]]:
    """All the rows of each video that has some in every stream, in order of id."""
    for group in corpus.groups(video_ids, size=_VIDEOS_AT_ONCE):
        found = [dict(corpus.all_features(group, stream)) for stream in streams]
        for id in group:
            if all(id in rows for rows in found):
                yield id, tuple(rows[id] for rows in found)


def seconds_covered(streams: Sequence[Stream], video: Excerpt) -> float:
    return min(len(rows) / s.rows_per_second for s, rows in zip(streams, video, strict=True))
