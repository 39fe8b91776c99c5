"""From 20,000 rows on, look-ups go through indexes. They must find what a scan would."""

import shutil

import numpy as np
import pytest
from made_up import STREAM, store, write_corpus

from narravid import Corpus, ledger
from narravid.corpus import CorpusWriter
from narravid.corpus.following import Follower
from narravid.corpus.lookups import Place, matching_clips, nearest_moments, rows_at
from narravid.query.search import similar_in
from narravid.records import Clip, FeatureBlock, Moment, Source
from narravid.vectors import unit

pytestmark = pytest.mark.xdist_group("indexes")

_random = np.random.default_rng(0)
_topics = _random.normal(size=(50, 64))
# (video, second, width). The last video comes after the indexes, and the first is removed.
ROWS = unit(_topics[_random.integers(50, size=(41, 500))] + _random.normal(size=(41, 500, 64)))
ROWS = ROWS.astype(np.float16)


def add_video(writer, number):
    id, rows = f"v'{number}", list(enumerate(ROWS[number]))
    writer.put_source(Source(id))
    store(writer, id, ledger.CLIPS, [Clip(id, t, t + 1, f"v{number} t{t}", "en") for t, _ in rows])
    store(writer, id, ledger.moments_of(STREAM), [Moment(id, t, t + 1, "", v) for t, v in rows])
    store(writer, id, ledger.features_of(STREAM), [FeatureBlock(t, v[None]) for t, v in rows])


@pytest.fixture(scope="module")
def snapshots(tmp_path_factory):
    """The corpus while its indexes hold all of it, and after two changes."""
    with CorpusWriter.open(tmp_path_factory.mktemp("indexed"), create=True) as writer:
        writer.use_stream(STREAM)
        for number in range(40):
            add_video(writer, number)
        writer.commit()
        writer.tidy()
        whole = Corpus(writer.folder)
        add_video(writer, 40)
        writer.remove("v'0")
        writer.commit()
    corpus = Corpus(writer.folder)
    indexes = corpus.tables[ledger.moments_of(STREAM)].describe_indices()
    assert {index.index_type for index in indexes} == {"IVF_RQ", "BTree"}
    return whole, corpus


@pytest.fixture
def corpus(snapshots):
    return snapshots[-1]


def test_a_shortlist_holds_the_ten_nearest_moments(corpus):
    for vector in unit([*_topics[:3], ROWS[0, 0], ROWS[40, 0]]):
        best = np.argsort(-(unit(ROWS[1:]) @ vector), axis=None)[:10]
        found = nearest_moments(corpus, STREAM, vector, 50)
        spans = {(place.video_id, place.start) for place in found}
        assert spans >= {(f"v'{1 + n // 500}", n % 500) for n in best}
        assert all(id != "v'0" for id, _ in spans)


def test_similar_moments_are_the_nearest_of_other_videos_with_their_true_cosines(snapshots):
    for corpus, others in zip(snapshots, ([0, *range(2, 40)], range(2, 41)), strict=True):
        cosines = -np.sort(-(unit(ROWS[others]) @ unit(ROWS[1, 7])), None)
        hits = similar_in(corpus, "v'1", 7, 8, k=5)
        assert [hit.score for hit in hits] == pytest.approx(cosines[:5], abs=2e-4)


def test_rows_and_words_are_found_in_indexed_and_newer_videos(corpus):
    places = {number: Place(f"v'{number}", 30, 34, "") for number in (0, 17, 40)}
    found = rows_at(corpus, STREAM, places.values())
    assert list(found) == [places[17], places[40]]
    for number, place in places.items():
        said = matching_clips(corpus, f"t30 v{number}", 5, every_word=True)
        assert [clip.video_id for clip in said] == ([place.video_id] if number else [])
        assert not number or (found[place] == ROWS[number, 30:34]).all()


def test_a_follower_forgets_the_indexes_of_a_corpus_that_was_replaced(tmp_path):
    follower = Follower(write_corpus(tmp_path / "corpus", {"old": "train"}))
    for id in ("old", "new"):
        with follower.open() as corpus:
            said = matching_clips(corpus, "step", 1, every_word=True)
        assert [clip.video_id for clip in said] == [id]
        shutil.rmtree(follower.folder)
        write_corpus(follower.folder, {"new": "train"})
