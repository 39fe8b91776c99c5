"""One build of the real videos. Filters are judged by the model-labelled `audit_labels.csv`."""

import csv
from pathlib import Path

import pytest

import narravid
from narravid.digests import digest

pytestmark = pytest.mark.xdist_group("real models")


@pytest.fixture(scope="module")
def corpus(real_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("narrated")
    assert narravid.build(real_data / "narrated", folder).by_status["ok"] == 21
    with narravid.Corpus.open(folder) as opened:
        yield opened


@pytest.fixture(scope="module")
def labels():
    with Path(__file__).with_name("audit_labels.csv").open(newline="") as file:
        return {(row["video_id"], row["digest"]): row["label"] for row in csv.DictReader(file)}


def share(judged, label):
    # Another CPU rounds differently and words some items differently; those have no label.
    known = [found for found in judged if found]
    assert len(known) >= len(judged) / 2, "too few items have labels: run benchmarks/audit.py"
    return known.count(label) / len(known)


def test_kept_triplets_are_right_and_many(corpus, labels):
    kept = [labels.get((t.video_id, digest(t.question, t.answer))) for t in corpus.triplets()]
    minutes = sum(video.duration for video in corpus.videos() if video.language == "en") / 60
    assert share(kept, "right") >= 0.6
    assert len(kept) / minutes >= 3


def test_kept_pairs_are_visible_and_visible_pairs_are_kept(corpus, labels):
    pairs = [(labels.get((c.video_id, digest(c.text))), c.visible) for c in corpus.clips()]
    assert share([label for label, is_kept in pairs if is_kept], "visible") >= 0.8
    visible = [is_kept for label, is_kept in pairs if label == "visible"]
    assert sum(visible) / len(visible) >= 0.6


def test_an_accent_is_not_taken_for_a_language(corpus):
    languages = {video.id: video.language for video in corpus.videos()}
    assert (languages["firstaid_fever"], languages["firstaid_fainting"]) == ("en", "ar")
    assert "thermometer" in narravid.search(corpus.folder, "thermometer", by="speech")[0].text
    first = next(corpus.clips(["firstaid_fever"]))
    assert first.text.startswith("If you think")
    assert first.start > 7  # after the opening tune


def test_music_gives_no_words(corpus):
    videos = corpus.videos(["cooking_quesadillas", "fitness_pushup"])
    assert [video.words_from for video in videos] == [None, None]


def test_no_original_copies_another(corpus):
    assert narravid.duplicates(corpus.folder) == []


@pytest.mark.parametrize(
    ("query", "video_id", "start", "end"),
    [
        ("a person pinching their nose", "firstaid_nose", 22, 52),
        ("washing a cut under a tap", "firstaid_cut", 24, 35),
        ("lifting a barbell from the floor", "fitness_deadlifts", 0, 55),
        ("cheese on a tortilla", "cooking_quesadillas", 3, 12),
    ],
)
def test_search_puts_first_a_moment_that_shows_the_query(corpus, query, video_id, start, end):
    best = narravid.search(corpus.folder, query)[0]
    assert best.video_id == video_id
    assert start <= (best.start + best.end) / 2 <= end
