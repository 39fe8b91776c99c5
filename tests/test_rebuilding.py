"""The copy of a corpus in which a study writes other triplets."""

from narravid.corpus import Corpus, CorpusWriter
from narravid.records import Source
from narravid.sources.addresses import HIDDEN
from narravid.studies.grid import Request
from narravid.studies.rebuilding import rebuilt


def test_it_neither_copies_nor_downloads_a_video(tmp_path):
    with CorpusWriter.open(corpus := tmp_path / "corpus", create=True) as writer:
        writer.put_source(Source("awaited", address=f"https://{HIDDEN}@site.invalid/awaited"))
        writer.commit()
    (corpus / "downloads").mkdir()
    (corpus / "downloads" / "large.mp4").touch()
    request = Request(corpus, tmp_path / "study", {}, (), None, False, corpus)
    with Corpus.open(rebuilt(request, {"generator": "rules"})) as copy:
        assert copy.video_ids() == ["awaited"]
        assert not (copy.folder / "downloads").exists()
