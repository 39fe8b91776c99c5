"""Corpora of made-up records, written without a build."""

from narravid import ledger
from narravid.corpus import CorpusWriter
from narravid.records import Clip, FileState, Media, Shape, Sighting, Source, Stream, Triplet
from narravid.runner.stage import result_of

STREAM = Stream("made-up", "1")


def store(writer, video_id, table, records):
    writer.store(video_id, ledger.Entry(table, ledger.IMPORTED, result_of(records)), records)


def add_video(writer, id, *, split="train", clips=20, footage=None):
    """Clip n has the visibility n / clips. Of each four triplets, one passes the text checks."""
    writer.put_source(Source(id, file=FileState(f"/nowhere/{id}.mp4", 1, 1), split=split))
    spans = [(3.0 * n, 3.0 * n + 2.5) for n in range(clips)]
    sightings = [Sighting(n / clips, *span) for n, span in enumerate(spans)]
    checks = [(1.0, None), (0.1, None), (1.0, "pronoun"), (0.1, "pronoun")] * clips
    triplets = [
        Triplet(id, *span, "What is it?", f"Thing {n % 3}", None, {"round_trip": score}, rejection)
        for n, (span, (score, rejection)) in enumerate(zip(spans, checks, strict=False))
    ]
    store(writer, id, ledger.MEDIA, [Media(footage or id, Shape(3.0 * clips, 64, 48, False, None))])
    store(writer, id, ledger.CLIPS, [Clip(id, *span, f"Step {span[0]}.", "en") for span in spans])
    store(writer, id, ledger.TRIPLETS, triplets)
    store(writer, id, ledger.visibility_of(STREAM), sightings)
    store(writer, id, ledger.answers_of(STREAM), sightings)


def write_corpus(folder, splits):
    with CorpusWriter.open(folder, create=True) as writer:
        writer.use_stream(STREAM)
        for id, split in splits.items():
            add_video(writer, id, split=split)
        writer.commit()
    return folder
