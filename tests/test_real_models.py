"""The default models, end to end."""

import os

import pytest
from conftest import DEMO
from support import clips_of, run, write_srt
from synthetic import write_video

import narravid

pytestmark = pytest.mark.xdist_group("real models")


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    corpus = tmp_path_factory.mktemp("demo")
    assert narravid.build(DEMO, corpus).by_status["ok"] == 3
    return corpus


def test_unpunctuated_captions_become_sentences(demo):
    texts = [text for *_, text in clips_of(demo, "seed")]
    assert 5 <= len(texts) <= 8
    assert all(text[0].isupper() and text.endswith(".") for text in texts)


def test_triplets_ask_about_their_sentences(demo):
    with narravid.Corpus.open(demo) as corpus:
        triplets = list(corpus.triplets())
        clips = {(c.video_id, c.start, c.end): c.text for c in corpus.clips()}
    assert {triplet.video_id for triplet in triplets} == {"pizza", "seed", "tea"}
    for triplet in triplets:
        assert triplet.answer in clips[triplet.video_id, triplet.start, triplet.end]
        assert triplet.question.endswith("?")
        assert f" {triplet.answer} " not in triplet.question.replace("?", " ")


def test_search_finds_a_stretch_where_nobody_speaks(demo):
    best = narravid.search(demo, "a sunflower")[0]
    assert (best.video_id, best.text) == ("seed", "")


def test_after_a_first_build_everything_works_offline(demo, tmp_path):
    offline = os.environ | {"HF_HUB_OFFLINE": "1"}
    assert run("build", DEMO, "-o", tmp_path, env=offline).returncode == 0
    assert clips_of(tmp_path, "pizza") == clips_of(demo, "pizza")
    assert "pizza" in run("search", tmp_path, "a pizza", "-k", 1, env=offline).stdout


def test_sentence_ends_on_iwslt(real_data, tmp_path):
    lines = (real_data / "text" / "iwslt_test.tsv").read_text(encoding="utf-8").splitlines()
    words, labels = zip(*(line.split("\t") for line in lines), strict=True)
    cues = [(n / 4, n / 4 + 2, " ".join(words[n : n + 8])) for n in range(0, len(words), 8)]
    video = write_video(tmp_path / "talks.mkv", frame_times=[0, cues[-1][1]], fps=1)
    write_srt(tmp_path / "talks.en.srt", cues)
    narravid.build(video, tmp_path / "corpus", skip="features,qa")
    found, count = set(), 0
    for *_, text in clips_of(tmp_path / "corpus"):
        found.add(count := count + len(text.split()))
    assert count == len(words)
    actual = {n for n, label in enumerate(labels, 1) if label in ("PERIOD", "QUESTION")}
    f1 = 2 * len(found & actual) / (len(found) + len(actual))
    print(f"sentence-end F1: {f1:.3f}")
    assert f1 >= 0.78
