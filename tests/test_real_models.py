"""The default models, end to end."""

import os
import shutil

import numpy as np
import pytest
from conftest import DEMO
from PIL import Image, ImageDraw
from support import clips_of, run, work_done, write_srt
from synthetic import write_video

import narravid
from narravid.corpus.labels import Label, Subject
from narravid.media import sample_frames
from narravid.models.checkpoints import find_checkpoint
from narravid.models.encoder import TextEncoder
from narravid.models.hardware import Hardware
from narravid.vectors import unit

pytestmark = pytest.mark.xdist_group("real models")


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    corpus = tmp_path_factory.mktemp("demo")
    assert narravid.build(DEMO, corpus, workers=1).by_status["ok"] == 3
    return corpus


def test_unpunctuated_captions_become_sentences(demo):
    texts = [text for *_, text in clips_of(demo, "seed")]
    assert 5 <= len(texts) <= 8
    assert all(text[0].isupper() and text.endswith(".") for text in texts)


def test_triplets_ask_about_their_sentences(demo):
    with narravid.Corpus.open(demo) as corpus:
        triplets = list(corpus.triplets())
        clips = {(c.video_id, c.shown_start, c.shown_end): c.text for c in corpus.clips()}
    assert {triplet.video_id for triplet in triplets} == {"pizza", "seed", "tea"}
    assert len(triplets) >= 6
    for triplet in triplets:
        assert triplet.answer in clips[triplet.video_id, triplet.start, triplet.end]
        assert triplet.question.endswith("?")
        assert f" {triplet.answer} " not in triplet.question.replace("?", " ")


def test_search_finds_a_stretch_where_nobody_speaks(demo):
    best = narravid.search(demo, "a sunflower")[0]
    assert (best.video_id, best.text) == ("seed", "")


@pytest.mark.parametrize(
    ("video", "question", "options", "answer", "source"),
    [
        ("tea", "How long does it steep?", {}, "three minutes", "speech"),
        ("seed", "What is the pot filled with?", {"answers": ["sand", "Soil"]}, "Soil", "speech"),
        ("tea", "What colour is the cup?", {}, "red", "picture"),
        ("pizza", "What food is this?", {}, "pizza", "picture"),
    ],
)
def test_ask_answers_without_training(demo, video, question, options, answer, source):
    best = narravid.ask(demo, video, question, **options)[0]
    assert (best.answer, best.source) == (answer, source)
    if source == "speech":
        said = {(start, end): text for start, end, text in clips_of(demo, video)}
        assert answer.lower() in said[best.start, best.end]


def test_what_is_said_outside_a_span_is_no_answer(demo):
    found = narravid.ask(demo, "tea", "How long does it steep?", span=(0, 4))
    assert {answer.source for answer in found} == {"picture"}


def test_questions_that_people_annotated_are_scored_without_any_for_training(demo, tmp_path):
    shutil.copytree(demo, folder := tmp_path / "corpus")
    given = {"pizza": ["A pizza."] * 5, "tea": ["tea", "lemon", "lemon", "lemon", "lemon"]}
    with narravid.Corpus.open(folder) as corpus:
        for id, footage in corpus.footage(given).items():
            subject = Subject(id, footage, 0, 12, "What is being made?")
            for rater, answer in zip("abcde", given[id], strict=True):
                corpus.labels.put(Label("answer", subject, rater, answer, "sure"))
    result = narravid.eval("vqa", folder, split="all", progress=False)
    assert (result.kind, result.vocabulary, result.vocabulary_from) == ("questions", 3, "scored")
    assert (result.top1, result.top10) == (75, 100)


def test_after_a_first_build_everything_works_offline(demo, tmp_path):
    offline = os.environ | {"HF_HUB_OFFLINE": "1"}
    every_model = DEMO / "pizza.mp4", DEMO / "seed.mp4"
    assert run("build", *every_model, "-o", tmp_path, "--workers", 1, env=offline).returncode == 0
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


def test_what_is_shown_is_visible_and_a_farewell_is_not(demo):
    with narravid.Corpus.open(demo) as corpus:
        *steps, farewell = corpus.clips(["tea"])
    assert sum(step.visible for step in steps) >= 4
    assert farewell.visibility < 0.1


def test_a_threshold_changes_what_is_kept_and_recomputes_nothing(demo, tmp_path, capsys):
    corpus = shutil.copytree(demo, tmp_path / "corpus")
    before = narravid.status(corpus)
    after = narravid.build([], corpus, min_answer_visibility=1)
    assert work_done(capsys) == {}
    rejected = [s.triplet_statistics.rejected.get("answer_not_visible", 0) for s in (before, after)]
    assert (after.triplets, rejected[1]) == (0, rejected[0] + before.triplets)


def test_triplets_that_were_not_compared_with_the_picture_are_held_back(demo, tmp_path):
    corpus = shutil.copytree(demo, tmp_path / "corpus")
    status = narravid.build([], corpus, skip="features", generator="rules")
    assert status.triplets == 0 < status.triplet_statistics.rejected["not_looked_at_yet"]


def stills(path, pictures, sentences):
    """A video of each picture for 12 s, with a sentence in the middle of each."""
    write_video(
        path,
        12 * len(pictures),
        size=(640, 360),
        fps=1,
        paint=lambda seconds, *_: np.asarray(pictures[int(seconds // 12)]),
    )
    cues = [(12 * n + 4, 12 * n + 8, text) for n, text in enumerate(sentences)]
    write_srt(path.with_suffix(".srt"), cues)


def demo_frame(name, second):
    frames = sample_frames(DEMO / name, second + 1, rate=1, width=640, height=360, report=print)
    return Image.fromarray(list(frames)[-1])


def written_on(picture, text, *, height, size):
    picture = picture.copy()
    options = {"anchor": "mm", "stroke_width": 2, "stroke_fill": "black", "font_size": size}
    ImageDraw.Draw(picture).text((320, height), text, **options)
    return picture


@pytest.fixture(scope="module")
def staged(tmp_path_factory):
    """The clips of videos that are made of stills, by video."""
    folder = tmp_path_factory.mktemp("staged")
    step, plea = "Cut a slice of lemon on a board.", "Don't forget to subscribe!"
    lemon, cat, blank = (
        demo_frame("tea.mp4", 17),
        demo_frame("pizza.mp4", 20),
        Image.new("RGB", (640, 360), "navy"),
    )
    cases = {
        "shown": (lemon, step),
        "absent": (cat, step),
        "card": (written_on(blank, step, height=180, size=40), step),
        "caption": (written_on(cat, step, height=330, size=26), step),
        "plea": (written_on(lemon, plea, height=60, size=44), plea),
    }
    for name, (picture, sentence) in cases.items():
        stills(folder / "in" / f"{name}.mp4", [picture], [sentence])
    stills(folder / "in" / "early.mp4", [demo_frame("seed.mp4", 22), lemon], [])
    cues = [(1, 4, "The sunflower grows in its pot."), (7, 11, step)]
    write_srt(folder / "in" / "early.srt", cues)
    narravid.build(folder / "in", folder / "corpus", skip="qa", workers=1)
    with narravid.Corpus.open(folder / "corpus") as corpus:
        return {id: list(corpus.clips([id])) for id in corpus.video_ids()}


def test_words_on_screen_do_not_make_a_sentence_visible(staged):
    cases = ["shown", "absent", "card", "caption", "plea"]
    assert [name for name in cases if staged[name][0].visible] == ["shown"]


def test_a_step_said_early_moves_to_where_it_is_shown(staged):
    spans = [(c.start, c.end, c.shown_start, c.shown_end) for c in staged["early"]]
    assert spans == [(1, 4, 1, 4), (7, 11, 12, 16)]


def test_whole_video_captions_give_triplets(tmp_path):
    (tmp_path / "list.csv").write_text(
        "video_id,sentence\ntea,a slice of lemon on a wooden board\n"
    )
    narravid.import_(tmp_path / "corpus", "msrvtt", tmp_path / "list.csv", videos=DEMO)
    assert narravid.build([], tmp_path / "corpus").by_status["ok"] == 1
    with narravid.Corpus.open(tmp_path / "corpus") as corpus:
        spans = {(t.start, round(t.end)) for t in corpus.triplets(with_rejected=True)}
    assert spans == {(0, 26)}


def test_the_default_text_tower_matches_transformers(demo):
    import transformers

    checkpoint = find_checkpoint(narravid.Settings().encoder)
    texts = ["cheese on a  tortilla", "揉面团 🙂", "stir " * 80]
    tokenize = transformers.AutoTokenizer.from_pretrained(checkpoint.folder())
    ids = tokenize(texts, padding="max_length", max_length=64, truncation=True, return_tensors="pt")
    tower = transformers.SiglipTextModel.from_pretrained(checkpoint.folder()).requires_grad_(False)
    expected = unit(tower(ids.input_ids).pooler_output.numpy())
    vectors = TextEncoder(checkpoint, Hardware()).encode(texts)
    assert (vectors * expected).sum(axis=1).min() > 0.99
