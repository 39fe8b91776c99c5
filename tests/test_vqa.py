"""Training VQA-T, and using it to ask, evaluate and study."""

import csv
import json
import pickle
import re
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from pytest import approx
from requesting import fetch
from safetensors.numpy import load_file
from support import videos_of
from teammate import first_gradients
from test_embedding import import_rows, output_of

import narravid
from narravid.errors import CorpusError, ModelError, UsageError
from narravid.evaluation import exams
from narravid.query.answering.vocabulary import firsts
from narravid.studies.grid import Request
from narravid.studies.rebuilding import rebuilt
from narravid.training.course import Visit
from narravid.training.vqa import vqa_course
from narravid.training.vqa_settings import VqaSettings
from narravid.web.server import serving

pytestmark = pytest.mark.xdist_group("vqa")

THINGS = list("bcdefg")
QUESTION = "what is shown?"
SECONDS = 3


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    """Tiny networks gain nothing from more."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


def rows_showing(things, random, width=8):
    rows = np.eye(width)[[THINGS.index(thing) for thing in things]].repeat(SECONDS, axis=0)
    return rows + random.uniform(0, 0.1, rows.shape)


@pytest.fixture(scope="module")
def narrated(tmp_path_factory):
    """Each video shows four things in turn, names each, and has a triplet about each."""
    folder, random = tmp_path_factory.mktemp("narrated"), np.random.default_rng(0)
    shown = {f"video{n:06}": random.permutation(THINGS)[:4].tolist() for n in range(60)}
    starts = [SECONDS * n for n in range(4)]
    times = {"start": starts, "end": [start + SECONDS for start in starts]}
    triplets = {
        id: times | {"question": [QUESTION] * 4, "answer": own} for id, own in shown.items()
    }
    (folder / "howtovqa.pkl").write_bytes(pickle.dumps(triplets))
    (folder / "caption.json").write_text(
        json.dumps({id: times | {"text": own} for id, own in shown.items()})
    )
    narravid.import_(folder / "corpus", "howto100m", folder / "caption.json", progress=False)
    narravid.import_(folder / "corpus", "howtovqa", folder / "howtovqa.pkl", progress=False)
    rows = {id: rows_showing(own, random) for id, own in shown.items()}
    import_rows(folder / "corpus", folder / "rows", rows, "s3d")
    return folder / "corpus"


def benchmark_in(folder, encoder, width):
    """Video `n` shows thing `n % 6`. Number 99 has no features, and "z" is never trained on."""
    numbers = {"train": range(24), "val": range(24, 30), "test": [*range(30, 42), 99]}
    for split, own in numbers.items():
        questions = [{"video_id": n, "question": QUESTION, "answer": THINGS[n % 6]} for n in own]
        questions += [{"video_id": n, "question": "who is first?", "answer": "b"} for n in own]
        questions += [{"video_id": 30, "question": "how is it?", "answer": "z"}] * (split == "test")
        (folder / f"{split}_qa.json").write_text(json.dumps(questions))
    narravid.import_(folder / "corpus", "msvd-qa", folder, progress=False)
    random = np.random.default_rng(1)
    rows = {f"vid{n}": rows_showing(THINGS[n % 6], random, width) for n in range(42)}
    import_rows(folder / "corpus", folder / "rows", rows, encoder)
    return folder / "corpus"


@pytest.fixture(scope="module")
def benchmark(tmp_path_factory):
    return benchmark_in(tmp_path_factory.mktemp("benchmark"), "s3d", 8)


@pytest.fixture(scope="module")
def small(tiny_model):
    sizes = {"text_model": tiny_model("distilbert"), "width": 16, "layers": 1}
    pace = {"steps": 100, "videos_per_batch": 8, "learning_rate": 0.01, "warmup_steps": 0}
    return sizes | pace | {"progress": False, "precision": "fp32"}


@pytest.fixture(scope="module")
def model(narrated, small):
    return narravid.train("vqa", narrated, narrated.parent / "vqa-t", **small).model


@pytest.fixture(scope="module")
def qa_t(narrated, small):
    settings = small | {"question_only": True, "steps": 5}
    return narravid.train("vqa", narrated, narrated.parent / "qa-t", **settings).model


def score(corpus, model, **options):
    return narravid.eval("vqa", corpus, model=model, progress=False, **options)


def weights(model):
    return load_file(model / "model.safetensors")


def test_vqa_t_beats_qa_t_on_held_out_triplets(narrated, model, qa_t):
    result = score(narrated, model, against=qa_t)
    assert (result.kind, result.vocabulary, result.top1) == ("triplets", 6, 100)
    assert result.baselines["against"].gain_interval[0] > 50
    assert result.baselines["question_only"].top1 <= 25
    assert result.baselines["chance"].top1 == approx(100 / 6)
    assert score(narrated, qa_t).baselines["question_only"].gain_interval == (0, 0)


def test_zero_shot_counts_unknown_answers_as_wrong_and_says_what_is_missing(benchmark, model):
    result = score(benchmark, model)
    assert (result.questions, result.videos, result.missing) == (25, 12, 1)
    assert (result.outside_vocabulary, result.vocabulary_from) == (1, "train")
    assert result.top10 == approx(100 * 24 / 25)
    assert (result.by_type["what"].top1, result.by_type["how"].top1) == (100, 0)
    # "b" is right for every "who", and for two of the twelve "what".
    assert result.baselines["commonest_answer"].top1 == approx(100 * 14 / 25)
    assert [part.count for part in result.by_quartile] == [14, 8, 3, 0]
    assert result.published["Just Ask, zero-shot"]["top1"] == 7.5
    assert score(benchmark, model, split="all").vocabulary_from == "scored"


def test_fine_tuning_learns_the_benchmarks_own_questions(benchmark, model, small, tmp_path):
    # The tiny DistilBERT reads some letters nearly alike, and it takes this long to part them all.
    pace = {"steps": 200, "videos_per_batch": 12, "learning_rate": 0.02, "video_dropout": 0}
    trained = narravid.train("vqa", benchmark, tmp_path, from_=model, **small | pace)
    assert (trained.videos, trained.best) == (24, 100)
    assert trained.initial < 75
    assert score(benchmark, tmp_path).by_type["who"].top1 == 100


def test_a_probe_trains_only_the_last_layers(benchmark, model):
    found = first_gradients("vqa", benchmark, {"probe": True}, start=model)
    learning = (name for name, own in found.items() if own is not None and name != "loss")
    assert {name.rpartition(".")[0] for name in learning} == {"fusion.vqproj.1", "linear_text"}


def test_the_papers_recipe_trains_two_encoders_and_guesses_words(narrated, small, tmp_path):
    settings = small | {"preset": "paper", "learning_rate": 0.005}
    trained = narravid.train("vqa", narrated, tmp_path, **settings)
    assert trained.best > trained.initial
    found, table = weights(tmp_path), "_encoder.embeddings.word_embeddings.weight"
    assert (found["question" + table] != found["answer" + table]).any()
    assert found["fusion.vocab_projector.bias"].any()


def test_pre_training_may_take_a_clips_first_rows(narrated, small):
    rows = {"rows": "first", "video_slots": 20, "video_dropout": 0}
    settings = VqaSettings(text_model=str(small["text_model"]), **rows)
    with narravid.Corpus.open(narrated) as corpus:
        course = vqa_course(corpus, settings, None)
        (video,) = course.read(course.video_ids[:1]).values()
    share = course.draw([Visit(video, 0, 1, np.random.default_rng(0))])
    # The second in which a clip ends counts too, if the video has it.
    counts = {q.start: len(p.rows) for q, p in zip(share.questions, share.prompts, strict=True)}
    assert counts == {0: 4, 3: 4, 6: 4, 9: 3}


def test_the_matching_baseline_answers_and_hands_its_encoder_on(
    narrated, benchmark, small, tmp_path
):
    settings = small | {"preset": "paper-narration", "steps": 3}
    trained = narravid.train("vqa", narrated, matching := tmp_path / "matching", **settings)
    assert trained.metric == "matching accuracy"
    assert json.loads((matching / "model.json").read_text())["design"]["answers_by_matching"]
    assert score(benchmark, matching).top10 == approx(96)
    with narravid.Corpus.open(benchmark) as corpus:
        network = vqa_course(corpus, VqaSettings(), matching).network
    assert not network.design.answers_by_matching
    # The default learning rate would ruin them.
    assert not any(weight.requires_grad for weight in network.answer_encoder.parameters())
    pairs = zip(
        network.question_encoder.parameters(), network.answer_encoder.parameters(), strict=True
    )
    assert all(torch.equal(one, other) and one is not other for one, other in pairs)


def test_multiple_choice_is_trained_from_scratch_and_scored(small, tmp_path):
    ids = {split: [f"{split:_<9}{n:02}" for n in range(18)] for split in ("train", "val")}
    for split, own in ids.items():
        with (tmp_path / f"how2QA_{split}_release.csv").open("w", newline="") as file:
            for n, id in enumerate(own):
                wrong = [THINGS[(n + step) % 6] for step in (1, 2, 3)]
                csv.writer(file).writerow([id, "[3:6]", *wrong, QUESTION, THINGS[n % 6]])
    narravid.import_(corpus := tmp_path / "corpus", "how2qa", tmp_path, progress=False)
    random = np.random.default_rng(0)
    rows = {
        id: rows_showing([THINGS[(n + 1) % 6], THINGS[n % 6]], random)
        for own in ids.values()
        for n, id in enumerate(own)
    }
    import_rows(corpus, tmp_path / "rows", rows, "s3d")
    trained = narravid.train("vqa", corpus, tmp_path / "model", **small)
    result = score(corpus, trained.model)
    assert (result.multiple_choice, result.baselines["chance"].top1) == (18, 25)
    assert result.top1 > 50


def test_an_image_text_encoders_space_joins_in(small, tiny_model, tmp_path):
    corpus = benchmark_in(tmp_path, tiny_model("siglip"), 32)
    trained = narravid.train("vqa", corpus, tmp_path / "model", **small)
    assert "picture_gate.weight" in weights(trained.model)
    assert score(corpus, trained.model).baselines["question_only"].gain > 10


def test_padding_to_a_length_shows_the_model_rows_of_zeros(benchmark):
    with narravid.Corpus.open(benchmark) as corpus:
        questions = list(corpus.questions(["vid30"]))[:1]
        for seconds, filled in [(2, [True] * 2), (5, [True] * 3 + [False] * 2)]:
            ((_, rows),) = exams._with_rows(corpus, [corpus.stream], questions, seconds)
            assert rows.any(axis=1).tolist() == filled


class TestAsk:
    @pytest.fixture(scope="class")
    @staticmethod
    def silent(tmp_path_factory):
        """One video that shows b, c and d in turn, and nothing else."""
        folder = tmp_path_factory.mktemp("silent")
        rows = {"clip": rows_showing("bcd", np.random.default_rng(2))}
        import_rows(folder / "corpus", folder / "rows", rows, "s3d")
        return folder / "corpus"

    def test_a_model_ranks_the_corpus_own_answers(self, benchmark, model):
        found = narravid.ask(benchmark, "vid32", QUESTION, model=model, k=20)
        assert (found[0].answer, found[0].source) == ("d", "picture")
        assert {answer.answer for answer in found} == {*THINGS, "z"}
        assert sum(answer.score for answer in found) == approx(1, abs=1e-5)

    def test_a_server_answers_with_it(self, benchmark, model):
        with serving(benchmark, vqa_model=model) as address:
            found = fetch(address, "/api/videos/vid32/ask", {"question": QUESTION}).body
        assert found[0]["answer"] == "d"

    def test_each_answer_comes_with_the_moment_that_shows_it(self, silent, model):
        found = narravid.ask(silent, "clip", QUESTION, model=model, answers=["B", "c", "d", "b"])
        assert {a.answer: (a.start, a.end) for a in found} == {
            "b": (0, 3),
            "c": (3, 6),
            "d": (6, 9),
        }

    def test_every_offered_answer_is_ranked(self, silent, model):
        offered = ["b", "a b", "the b", "c"]
        found = narravid.ask(silent, "clip", QUESTION, model=model, answers=offered)
        assert sorted(answer.answer for answer in found) == sorted(offered)

    def test_answers_that_differ_by_an_article_do_not_use_up_the_places(self):
        assert firsts(["a bowl", "The bowl.", "pan", "pot"], 2, are_offered=False) == [0, 2]

    @pytest.mark.parametrize("span", [(3.2, 6), "3.2-6", "0:03.2 – 0:06"])
    def test_a_span_is_all_that_is_looked_at(self, silent, model, span):
        (best,) = narravid.ask(
            silent, "clip", QUESTION, model=model, answers=THINGS, span=span, k=1
        )
        assert best.answer == "c"
        assert 3.2 <= best.start < best.end <= 6

    @pytest.mark.parametrize(
        ("options", "message"),
        [
            ({"span": "ten"}, "not like 10-25"),
            ({"span": (5, 2)}, "must end after"),
            ({"span": "nan-3"}, "must end after"),
            ({"span": "20-30"}, "ends at 9 s"),
            ({"answers": []}, "answers, not 0"),
            ({"answers": [" "]}, "an answer is empty"),
            ({"k": 0}, "k must be"),
        ],
    )
    def test_wrong_usage_is_named(self, silent, model, options, message):
        with pytest.raises(UsageError, match=message):
            narravid.ask(silent, "clip", QUESTION, model=model, **options)

    def test_features_that_no_model_reads_are_refused(self, silent, benchmark, model):
        with pytest.raises(CorpusError, match="cannot answer about clip"):
            narravid.ask(silent, "clip", QUESTION)
        with pytest.raises(CorpusError, match="cannot answer about vid99"):
            narravid.ask(benchmark, "vid99", QUESTION, model=model)
        with pytest.raises(ModelError, match="name a trained model"):
            score(benchmark, None)


def test_what_cannot_be_trained_or_loaded_is_named(benchmark, model, small, tiny_model, tmp_path):
    with pytest.raises(CorpusError, match="has no triplets"):
        narravid.train("vqa", benchmark, tmp_path / "new", examples="triplets", **small)
    with pytest.raises(ModelError, match="not a DistilBERT"):
        narravid.train("vqa", benchmark, tmp_path / "new", text_model=tiny_model("siglip"))
    with pytest.raises(ModelError, match="neither a trained model"):
        score(benchmark, tmp_path / "none")
    (shutil.copytree(model, tmp_path / "cut") / "model.safetensors").write_bytes(b"cut")
    with pytest.raises(ModelError, match="damaged"):
        score(benchmark, tmp_path / "cut")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"heads": 8', '"heads": 7', "does not suit 7 heads"),
        ('"dropout": 0.1', '"dropout": 3', "damaged"),
        ('"video_slots": 8', '"video_slots": 1000000000000', "damaged"),
        ('"revision": "(?!")', '"revision": "other', "has changed since"),
    ],
)
def test_a_card_that_no_longer_fits_is_refused(benchmark, model, tmp_path, old, new, message):
    card = shutil.copytree(model, tmp_path / "model") / "model.json"
    card.write_text(re.sub(old, new, card.read_text()))
    with pytest.raises(ModelError, match=message):
        score(benchmark, card.parent)


def test_the_picture_filter_does_not_choose_the_test(narrated, model, monkeypatch):
    stored = narravid.Corpus.triplets

    def filtered(*arguments, **options):
        for triplet in stored(*arguments, **options):
            yield replace(triplet, rejection="answer_not_visible" if triplet.start else None)

    monkeypatch.setattr(narravid.Corpus, "triplets", filtered)
    assert score(narrated, model).questions == 4 * score(narrated, model, triplets="kept").questions


def test_the_commands(benchmark, model, qa_t, small, tmp_path, capsys):
    flags = ["--text-model", small["text_model"], "--width", 8, "--steps", 1, "--json"]
    assert (
        json.loads(output_of(capsys, "train", "vqa", benchmark, "-o", tmp_path, *flags))["steps"]
        == 1
    )
    shown = output_of(capsys, "eval", "vqa", benchmark, "--model", model, "--against", qa_t)
    for words in ("question only", "Commonest answer", "The other model", "Q4", "1 missing"):
        assert words in shown
    result = json.loads(output_of(capsys, "eval", "vqa", benchmark, "--model", model, "--json"))
    assert result.keys() >= {"top1", "top10", "questions", "intervals"}
    asking = [
        "ask",
        benchmark,
        "vid32",
        QUESTION,
        "--model",
        model,
        "--answer",
        "d",
        "--answer",
        "e",
    ]
    assert output_of(capsys, *asking).splitlines()[0].endswith("picture  d")
    (best, _) = json.loads(output_of(capsys, *asking, "--span", "0-2", "--json"))
    assert list(best) == ["answer", "score", "start", "end", "source"]


class TestStudies:
    @pytest.fixture(autouse=True)
    def without_pictures(self, monkeypatch):
        """Drawing a curve takes longer than these models do to train."""
        monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda *_, **__: None)

    def variants(self, name, corpus, output, small, **options):
        result = narravid.study(name, corpus, output, seeds=1, **small | {"steps": 1}, **options)
        return {row.variant: row for row in result.findings if row.measure == "Top-1"}

    def recipes(self, output, *names):
        found = (json.loads(path.read_text()) for path in output.glob("models/*/narravid-run.json"))
        return {tuple(recipe[name] for name in names) for recipe in found}

    def test_scale(self, narrated, small, tmp_path):
        sizes = [
            row.videos for row in self.variants("vqa-scale", narrated, tmp_path, small).values()
        ]
        assert sizes == [max(1, int(sizes[0] * share + 0.5)) for share in (1, 0.5, 0.2, 0.1, 0.01)]

    def test_fine_tuned_shares_keep_their_sizes(self, narrated, benchmark, small, tmp_path):
        found = self.variants("vqa-scale", narrated, tmp_path, small, on=benchmark)
        sizes = [row.videos for row in found.values()]
        assert sizes[5:] == sizes[:5]

    def test_scores_follow_new_annotations(self, narrated, small, tmp_path, monkeypatch):
        def scored():
            self.variants("vqa-filters", narrated, tmp_path, small)
            return len(list(tmp_path.glob("models/*/outcomes-*")))

        before = scored()
        tested = [id for id, video in videos_of(narrated).items() if video.split == "test"]
        annotated = [narravid.Triplet(id, 0, 1, QUESTION, "c") for id in tested]
        monkeypatch.setattr(narravid.Corpus, "annotated_questions", lambda *_: annotated)
        assert scored() == 2 * before

    def test_losses(self, narrated, small, tmp_path):
        self.variants("vqa-losses", narrated, tmp_path, small)
        found = self.recipes(tmp_path, "mask_probability", "repeated_answers")
        assert {(p > 0, own) for p, own in found} == {
            (m, r) for m in (0, 1) for r in ("merged", "kept")
        }

    def test_filters(self, narrated, small, tmp_path):
        self.variants("vqa-filters", narrated, tmp_path, small)
        assert self.recipes(tmp_path, "triplets") == {("kept",), ("before-picture",), ("all",)}

    def test_sources(self, narrated, benchmark, small, tmp_path):
        found = self.variants("vqa-sources", benchmark, tmp_path, small, sources=[narrated])
        assert list(found) == [
            str(narrated),
            "no pre-training, fine-tuned",
            f"{narrated}, fine-tuned",
        ]

    def test_a_generator_writes_into_a_copy_of_the_corpus(self, tmp_path):
        lines = {"start": [0, 2], "end": [2, 4], "text": ["A man is riding a", "bike. It rains!"]}
        (tmp_path / "caption.json").write_text(json.dumps({"video000000": lines}))
        corpus = tmp_path / "corpus"
        narravid.import_(corpus, "howto100m", tmp_path / "caption.json", progress=False)
        request = Request(corpus, corpus / "study", {}, (), None, False, corpus)
        copy = rebuilt(request, {"generator": "rules", "questions_from": "lines"})
        with narravid.Corpus.open(copy) as changed, narravid.Corpus.open(corpus) as original:
            assert {triplet.sentence for triplet in changed.triplets()} == {"a man is riding a"}
            assert not list(original.triplets())

    def test_imported_triplets_cannot_be_written_anew(self, narrated, small, tmp_path):
        with pytest.raises(CorpusError, match="imported triplets"):
            self.variants("vqa-generators", narrated, tmp_path, small)
