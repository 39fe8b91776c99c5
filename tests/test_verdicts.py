"""Records and columns must say the same of each clip and triplet."""

from made_up import STREAM, add_video, store

from narravid import Corpus, ledger
from narravid.corpus import CorpusWriter
from narravid.corpus.verdicts import clip_verdicts, triplet_verdicts
from narravid.records import Clip, Source, Triplet


def test_verdicts_are_those_of_the_records_whether_seen_imported_or_waiting(tmp_path):
    with CorpusWriter.open(tmp_path, create=True) as writer:
        writer.use_stream(STREAM)
        add_video(writer, "seen")
        for id, scores in [("imported", {}), ("waiting", {"round_trip": 1.0})]:
            writer.put_source(Source(id))
            store(writer, id, ledger.CLIPS, [Clip(id, 0, 1, "Stir.", "en")])
            store(writer, id, ledger.TRIPLETS, [Triplet(id, 0, 1, "What?", "soup", None, scores)])
        writer.commit()
    corpus = Corpus(tmp_path)
    (clips,), (triplets,) = clip_verdicts(corpus), triplet_verdicts(corpus)
    assert [clip.visible for clip in corpus.clips()] == [None, *[False] * 10, *[True] * 10, None]
    assert clips["rejection"].to_pylist() == [None, *["not_visible"] * 10, *[None] * 11]
    rejections = [triplet.rejection for triplet in corpus.triplets(with_rejected=True)]
    assert triplets["rejection"].to_pylist() == rejections
    assert (rejections[0], rejections[-1]) == (None, "not_looked_at_yet")
