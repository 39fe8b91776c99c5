"""Training the joint embedding, and using it to search, locate, evaluate and study."""

import csv
import json
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from pytest import approx
from requesting import fetch
from safetensors.numpy import load_file
from support import command, videos_of
from test_howto100m_golden import GOLDEN
from word_files import GOOGLE_NEWS, write_matching_checkpoint, write_word2vec

import narravid
from narravid.cli import main
from narravid.formats.webvtt import write_chapters
from narravid.models.backbones.s3d_text import S3DSpace
from narravid.query.spaces import open_space
from narravid.records import Clip
from narravid.training.embedding import EmbeddingCourse
from narravid.training.pairs import pairs_of
from narravid.training.schedule import Schedule
from narravid.training.settings import EmbeddingSettings
from narravid.web.server import serving

pytestmark = pytest.mark.xdist_group("embedding")

WORDS = list("bcdefghjklmn")
VIDEOS, LINES, SECONDS = 60, 6, 4


def import_rows(corpus, folder, rows, encoder, rate=1):
    folder.mkdir()
    for id, own in rows.items():
        np.save(folder / id, own)
    narravid.import_(corpus, "features", folder, encoder=encoder, rate=rate, progress=False)


@pytest.fixture(scope="module")
def world(tmp_path_factory, tiny_model):
    """Each line says one word, and its seconds show it: column `n` of the rows is word `n`.

    The last video has no features. The first has a line that begins after its 3D features end.
    """
    folder = tmp_path_factory.mktemp("world")
    random = np.random.default_rng(0)
    said = {f"video{n:06}": random.permutation(len(WORDS))[:LINES] for n in range(VIDEOS)}
    starts = [SECONDS * n for n in range(LINES)]
    times = {"start": starts, "end": [start + SECONDS - 0.1 for start in starts]}
    captions = {id: times | {"text": [WORDS[n] for n in own]} for id, own in said.items()}
    (folder / "lists").mkdir()
    (folder / "lists" / "caption.json").write_text(json.dumps(captions))
    listing = [f"{id},{'AB'[n % 2]},,{1 + n % 3},1" for n, id in enumerate(said)]
    header = "video_id,category_1,category_2,rank,task_id"
    (folder / "lists" / "HowTo100M_v1.csv").write_text("\n".join([header, *listing]))
    narravid.import_(folder / "corpus", "howto100m", folder / "lists", progress=False)

    def rows(width, rate):
        shown = {id: np.eye(width)[own].repeat(int(SECONDS * rate), 0) for id, own in said.items()}
        return {id: r + random.uniform(0, 0.1, r.shape) for id, r in list(shown.items())[:-1]}

    short = rows(len(WORDS), 1.5)
    short["video000000"] = short["video000000"][:30]
    import_rows(folder / "corpus", folder / "3d", short, "resnext101", 1.5)
    import_rows(folder / "corpus", folder / "2d", rows(len(WORDS), 1), "resnet152")
    import_rows(folder / "corpus", folder / "siglip", rows(32, 1), tiny_model("siglip"))
    write_word2vec(folder / "words.bin", {word: random.normal(size=20) for word in WORDS})
    write_matching_checkpoint(folder, WORDS)
    (folder / "said.json").write_text(json.dumps({id: c["text"] for id, c in captions.items()}))
    return folder


@pytest.fixture(scope="module")
def paper(world):
    """The paper's recipe, in small."""
    small = {"width": 32, "videos_per_batch": 16, "learning_rate": 0.01, "epochs": 4}
    words = {"word_vectors": world / "words.bin", "min_clip_seconds": 0}
    return {"preset": "paper", "progress": False} | words | small


@pytest.fixture(scope="module")
def model(world, paper):
    return narravid.train("embedding", world / "corpus", world / "model", **paper).model


def said_in(world, video_id):
    return json.loads((world / "said.json").read_text())[video_id]


def output_of(capsys, *arguments):
    with pytest.raises(SystemExit) as ending:
        main(list(map(str, arguments)))
    captured = capsys.readouterr()
    assert ending.value.code == 0, captured.err
    return captured.out


@pytest.mark.parametrize("loss", ["max-margin", "info-nce", "mil-nce"])
def test_each_loss_teaches_the_papers_network_what_words_look_like(world, paper, tmp_path, loss):
    settings = paper | {"loss": loss, "temperature": 0.1, "candidates": 2}
    result = narravid.train("embedding", world / "corpus", tmp_path, **settings)
    assert result.best > result.initial
    for word in WORDS[:4]:
        (hit,) = narravid.search(world / "corpus", word, by="picture", model=tmp_path, k=1)
        assert hit.text == word


def test_a_server_searches_and_places_steps_with_a_model(world, model):
    steps = said_in(world, "video000001")
    with serving(world / "corpus", model=model) as address:
        hits = fetch(address, "/api/search?q=c&by=picture&limit=1").body["items"]
        placed = fetch(address, "/api/videos/video000001/locate", {"steps": steps, "by": "picture"})
    assert hits[0]["text"] == "c"
    assert [hit["start"] // SECONDS for hit in placed.body] == list(range(LINES))


def test_a_model_is_a_folder_that_says_what_it_reads(model):
    names = {
        "model.json",
        "model.safetensors",
        "narravid-run.json",
        "seen.npy",
        "curve.png",
        "logs",
    }
    assert {path.name for path in model.iterdir()} == names
    card = json.loads((model / "model.json").read_text())
    assert [(f["name"], f["width"]) for f in card["features"]] == [
        ("resnet152", 12),
        ("resnext101", 12),
    ]
    assert card["design"]["words"]["rules"]["content_words_only"]
    assert b"training/loss" in next((model / "logs").iterdir()).read_bytes()


def test_a_query_is_read_by_the_models_text_rules(world, model):
    plain, dressed = (
        narravid.search(world / "corpus", query, by="picture", model=model)
        for query in ("b", "The B, unheardof")
    )
    assert plain == dressed


def test_untrained_heads_score_as_the_encoder_does_in_training_too(world, tmp_path):
    corpus = world / "corpus"
    narravid.train("embedding", corpus, tmp_path, epochs=0)
    theirs, ours = (narravid.search(corpus, "b c", by="picture", model=m) for m in (None, tmp_path))
    assert [hit.score for hit in ours] == approx([hit.score for hit in theirs], abs=1e-3)
    with narravid.Corpus.open(corpus) as opened:
        rows = opened.features("video000001")
        excerpts, texts = [(rows[:3],), (rows[2:11],)], ["b", "c d"]
        encoder, heads = open_space(opened, None), open_space(opened, tmp_path)
    queries = encoder.embed_texts(texts)
    searched = [encoder.scores(e, queries) for e in encoder.embed_excerpts(excerpts)]
    network = heads.network
    clips = network.on_device(network.pack_excerpts(network.condense_excerpts(excerpts)))
    trained = network(network.embed_texts(texts), network.video_side(clips))
    assert trained.T.detach().numpy() == approx(np.array(searched), abs=1e-3)


def test_heads_learn_and_the_gain_is_paired(world, tmp_path, capsys):
    corpus = world / "corpus"
    # The tiny encoder gives all words nearly one vector, which takes a while to pull apart.
    flags = ["--learning-rate=0.03", "--temperature=0.1", "--videos-per-batch=16", "--epochs=60"]
    assert "rose to" in output_of(capsys, "train", "embedding", corpus, "-o", tmp_path, *flags)
    before, after = (narravid.eval("retrieval", corpus, model=m) for m in (None, tmp_path))
    # Fewer than ten clips of the test split show each word, so a model that knows them misses none.
    assert before.r10 < 50 < after.r10 == 100
    assert after.gain["r10"] == approx(after.r10 - before.r10)
    low, high = after.gain_intervals["r10"]
    assert 0 < low < after.gain["r10"] < high
    assert (low, high) == approx([100 - bound for bound in reversed(before.intervals["r10"])])


def test_a_model_that_nothing_beats_is_kept(world, paper, tmp_path):
    perfect = world / "howto100m_pt_model.pth"
    wild = paper | {"learning_rate": 1, "steps": 1, "from_": perfect}
    assert narravid.train("embedding", world / "corpus", tmp_path, **wild).best_step == 0
    assert load_file(tmp_path / "model.safetensors")["words.weight"] == approx(np.eye(12))


def test_a_killed_run_resumes_to_the_same_weights(world, paper, tmp_path):
    settings = paper | {"steps": 40, "decay": "cosine", "learning_rate": 0.0003}
    whole = narravid.train("embedding", world / "corpus", tmp_path / "whole", **settings)
    flags = [f"--{k.replace('_', '-')}={v}" for k, v in settings.items() if k != "progress"]
    broken = tmp_path / "broken"
    arguments = ["train", "embedding", world / "corpus", "-o", broken, "--checkpoint-seconds=0"]
    with subprocess.Popen(command(*arguments, *flags)) as run:
        while not (broken / "checkpoint.pt").exists() and run.poll() is None:
            time.sleep(0.01)
        with pytest.raises(narravid.NarravidError, match="another run"):
            narravid.train("embedding", world / "corpus", broken, **settings)
        run.kill()
    done = len(torch.load(broken / "checkpoint.pt")["history"]["losses"])
    resumed = narravid.train("embedding", world / "corpus", broken, **settings)
    assert 0 < done < resumed.best_step == whole.best_step
    weights = [(folder / "model.safetensors").read_bytes() for folder in (whole.model, broken)]
    assert weights[0] == weights[1]
    assert {p.name for p in broken.iterdir()} == {p.name for p in whole.model.iterdir()}


def test_training_replaces_no_model_and_no_other_file(world, paper, model):
    before = (model / "model.safetensors").stat().st_mtime_ns
    assert narravid.train("embedding", world / "corpus", model, **paper).best_step
    with pytest.raises(narravid.NarravidError, match="another epochs"):
        narravid.train("embedding", world / "corpus", model, **paper | {"epochs": 2})
    with pytest.raises(narravid.NarravidError, match="another features"):
        narravid.train("embedding", world / "corpus", model, **paper | {"features": ["resnet152"]})
    with pytest.raises(narravid.NarravidError, match="holds other files"):
        narravid.train("embedding", world / "corpus", world / "lists", **paper)
    assert (model / "model.safetensors").stat().st_mtime_ns == before


def test_a_set_number_of_steps_decays_alike_on_few_videos_and_on_many():
    settings = EmbeddingSettings(steps=100, epochs=10, decay="epoch", videos_per_batch=1)
    few, many = (Schedule(settings, ["video"] * count).rate(99) for count in (2, 1000))
    assert few == many == approx(1e-4 * 0.9**9)


def test_a_pair_past_the_end_of_the_features_is_left_out(world, paper, tmp_path, caplog):
    narravid.train("embedding", world / "corpus", tmp_path, **paper, split="all")
    assert "Left out 1 " in caplog.text


def training_videos(corpus, **settings):
    with narravid.Corpus.open(corpus) as opened:
        ids = set(EmbeddingCourse(opened, EmbeddingSettings(**settings), None).video_ids)
        return [video for video in opened.videos() if video.id in ids]


def test_subsets_are_nested_and_fair_to_categories(world):
    whole, half, fifth = (training_videos(world / "corpus", data_share=s) for s in (1, 0.5, 0.2))
    assert set(fifth) < set(half) < set(whole)
    assert {video.split for video in whole} == {"train"}
    counts = [sum(video.category == "A" for video in videos) for videos in (half, whole)]
    assert counts[0] == approx(counts[1] / 2, abs=1)
    assert {video.rank for video in training_videos(world / "corpus", max_rank=2)} == {1, 2}


def test_a_large_corpus_is_chosen_from_in_the_same_way(world, monkeypatch):
    looked_up = training_videos(world / "corpus", split="all")
    monkeypatch.setattr("narravid.corpus.tables._MOST_VIDEOS_LOOKED_UP", 1)
    assert training_videos(world / "corpus", split="all") == looked_up


def test_training_leaves_out_a_benchmarks_videos(world, tmp_path):
    corpus = shutil.copytree(world / "corpus", tmp_path / "corpus")
    leaked = training_videos(corpus)[0].id
    (tmp_path / "val.csv").write_text(f"end,start,task,text,video_id\n9,1,1,stir,{leaked}\n")
    narravid.import_(tmp_path / "benchmark", "youcook2", tmp_path / "val.csv")
    narravid.duplicates(corpus, against=tmp_path / "benchmark")
    assert leaked not in {video.id for video in training_videos(corpus)}


def test_a_models_index_follows_the_corpus(world, model, tmp_path, capsys):
    corpus = shutil.copytree(world / "corpus", tmp_path / "corpus")
    first = narravid.search(corpus, "b", by="picture", model=model)
    assert "Indexing: 59/59" in capsys.readouterr().err
    narravid.remove(corpus, [first[0].video_id])
    import_rows(corpus, tmp_path / "rows", {"video000003": np.ones((24, 2))}, "latest")
    assert narravid.search(corpus, "b", by="picture", model=model, k=9) == first[1:]
    assert "Indexing" not in capsys.readouterr().err


def test_retrieval_reports_both_directions_and_what_is_missing(world, model, capsys):
    arguments = ["eval", "retrieval", world / "corpus", "--model", model, "--split", "all"]
    result = json.loads(output_of(capsys, *arguments, "--json"))
    # One line lies past its features' end, and chance has made one video a copy of another.
    assert sum(bool(video.duplicate_of) for video in videos_of(world / "corpus").values()) == 1
    assert (result["pool"], result["queries"], result["missing"]) == (347, 347, 1)
    # About 30 clips say each word. Their captions tie, which counts against all of them.
    assert 10 < result["median_rank"] < 20
    assert result["video_to_text"]["r10"] == 0
    for name in ("r1", "r5", "r10", "median_rank"):
        assert result["intervals"][name][0] <= result[name] <= result["intervals"][name][1]
    assert "1 missing" in output_of(capsys, *arguments)


def test_a_copy_is_scored_if_its_original_has_no_captions(tiny_model, tmp_path):
    corpus, random = tmp_path / "corpus", np.random.default_rng(0)
    shared, other = random.normal(size=(2, 8, 32))
    rows = {"a_original_": shared, "b_its_copy_": shared, "c_different": other}
    import_rows(corpus, tmp_path / "rows", rows, tiny_model("siglip"))
    lines = {"start": [0, 4], "end": [4, 8], "text": ["b", "c"]}
    (tmp_path / "caption.json").write_text(json.dumps(dict.fromkeys(list(rows)[1:], lines)))
    narravid.import_(corpus, "howto100m", tmp_path / "caption.json", progress=False)
    assert videos_of(corpus)["b_its_copy_"].duplicate_of == "a_original_"
    assert narravid.eval("retrieval", corpus, split="all").queries == 4


def test_a_model_is_not_tested_on_what_it_or_its_parent_learned_from(
    world, paper, tmp_path, caplog
):
    corpus = world / "corpus"
    narravid.train("embedding", corpus, tmp_path / "parent", **paper, split="test", steps=1)
    narravid.train(
        "embedding", corpus, tmp_path / "child", **paper, from_=tmp_path / "parent", steps=1
    )
    whole, unseen = (
        narravid.eval("retrieval", corpus, model=m) for m in (None, tmp_path / "child")
    )
    assert unseen.pool == 2 * LINES < whole.pool  # the two that the parent held out
    assert "trained on them" in caplog.text


def test_raw_text_keeps_the_capitals_that_word2vec_does_not_know(world, tmp_path):
    lines = [
        f"{4 * n + 3},{4 * n},1,{w.upper()},video000001"
        for n, w in enumerate(said_in(world, "video000001"))
    ]
    (tmp_path / "val.csv").write_text("\n".join(["end,start,task,text,video_id", *lines]))
    narravid.import_(tmp_path / "corpus", "youcook2", tmp_path / "val.csv")
    for stream, folder, rate in [("resnet152", "2d", 1), ("resnext101", "3d", 1.5)]:
        narravid.import_(tmp_path / "corpus", "features", world / folder, encoder=stream, rate=rate)
    model = world / "howto100m_pt_model.pth"
    assert narravid.eval("retrieval", tmp_path / "corpus", model=model, raw_text=True).r1 == 0
    result = narravid.eval("retrieval", tmp_path / "corpus", model=model)
    assert result.r1 == 100
    assert result.published["HowTo100M, fine-tuned"]["r10"] == 35.3


def test_locate_gives_each_step_its_span_and_writes_chapters(world, model, tmp_path, capsys):
    words = said_in(world, "video000001")
    steps = [words[1], f"{words[2]} <&> -->", words[5]]
    flags = ["--model", model, "--by", "picture", "--chapters", tmp_path / "steps.vtt", "--json"]
    hits = json.loads(output_of(capsys, "locate", world / "corpus", "video000001", *steps, *flags))
    assert [(h["start"], h["end"], h["text"]) for h in hits] == [
        (4, 8, steps[0]),
        (8, 12, steps[1]),
        (20, 24, steps[2]),
    ]
    cue = f"00:00:08.000 --> 00:00:12.000\n{words[2]} &lt;&amp;&gt; --&gt;\n"
    assert cue in (tmp_path / "steps.vtt").read_text()


def test_locate_keeps_the_order_that_it_is_given_and_hears_steps_too(world, model):
    words = said_in(world, "video000002")
    late, early = narravid.locate(
        world / "corpus", "video000002", [words[4], words[1]], model=model
    )
    assert late.end <= early.start
    (heard,) = narravid.locate(world / "corpus", "video000002", words[3], by="speech")
    assert (heard.start, heard.end) == (12, 16)


@pytest.mark.parametrize(
    ("video", "steps", "message"),
    [
        ("video000001", [], "from 1 to"),
        ("video000001", ["b", " "], "is empty"),
        ("video000001", ["b"] * 25, "too few for 25 steps"),
        ("video000059", ["b"], "has no features"),
        ("nothing.mp4", ["b"], "has no video"),
    ],
)
def test_locate_says_what_is_wrong(world, video, steps, message):
    with pytest.raises(narravid.NarravidError, match=message):
        narravid.locate(world / "corpus", video, steps)


def test_chapters_replace_no_file_of_the_users(world):
    with pytest.raises(narravid.NarravidError, match="not a file that narravid wrote"):
        narravid.locate(world / "corpus", "video000001", "b", chapters=world / "said.json")


def test_chapters_written_at_once_into_one_folder_keep_their_own_text(tmp_path):
    def write(number):
        write_chapters(tmp_path / f"{number}.vtt", [(0, 1, f"step {number}")])

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(write, range(32)))
    for number in range(32):
        assert (tmp_path / f"{number}.vtt").read_text().endswith(f"step {number}\n")


def test_step_recall_is_crosstasks(world, tmp_path, capsys):
    case = GOLDEN["crosstask_recall"]
    numbers, steps = {"A": 1, "B": 2}, {"A": "b,c,d", "B": "b,c"}
    tasks = [f"{numbers[t]}\n{t}\nurl\n{own.count(',') + 1}\n{own}\n" for t, own in steps.items()]
    (tmp_path / "tasks_primary.txt").write_text("\n".join(tasks))
    (tmp_path / "annotations").mkdir()
    unseen = {"task": "A", "video": "v5", "annotations": [[1, 0, 1]]}
    listing, rows = [], {}
    for video in [*case["videos"], unseen]:
        task, id = numbers[video["task"]], video["video"]
        listing.append(f"{task},{id},url")
        marks = "\n".join(",".join(map(str, mark)) for mark in video["annotations"])
        (tmp_path / "annotations" / f"{task}_{id}.csv").write_text(marks)
        if seconds := video.get("step_times"):
            rows[id] = np.eye(12)[[seconds.index(t) if t in seconds else -1 for t in range(8)]]
    (tmp_path / "videos.csv").write_text("\n".join(listing))
    narravid.import_(tmp_path / "corpus", "crosstask", tmp_path)
    for stream in ("resnet152", "resnext101"):
        import_rows(tmp_path / "corpus", tmp_path / stream, rows, stream)
    arguments = ["eval", "steps", tmp_path / "corpus", "--model", world / "howto100m_pt_model.pth"]
    result = json.loads(output_of(capsys, *arguments, "--json"))
    recalls = {task: own["recall"] / 100 for task, own in result["tasks"].items()}
    assert recalls == approx(case["recall_per_task"])
    assert result["recall"] / 100 == approx(case["average"], abs=1e-4)
    assert (result["videos"], result["missing"], result["too_short"]) == (4, 1, 0)
    assert "33.6" in output_of(capsys, *arguments)


def test_a_study_writes_a_table_and_a_plot_and_resumes(world, paper, tmp_path, capsys):
    settings = paper | {"steps": 1, "progress": True}
    narravid.study("negatives", world / "corpus", tmp_path, seeds=1, **settings)
    capsys.readouterr()
    result = narravid.study("negatives", world / "corpus", tmp_path, seeds=2, **settings)
    assert capsys.readouterr().err.count("Training: 1/1") == 3
    with result.table.open(newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["measure"] for row in rows[::3]] == ["R@1", "R@10", "Within a video"]
    assert all(float(r["low"]) <= float(r["mean"]) <= float(r["high"]) for r in rows)
    assert all(row["seed_deviation"] and row["gain"] == "0.0" for row in rows[::3])
    assert result.plot.read_bytes().startswith(b"\x89PNG")


def test_the_scale_study_has_equal_sizes_at_equal_epochs_and_updates(world, paper, tmp_path):
    settings = paper | {"epochs": 1, "videos_per_batch": 12, "seeds": 1}
    rows = narravid.study("scale", world / "corpus", tmp_path, **settings).findings
    runs = {(row.series, row.videos): row.steps for row in rows}
    whole, part = sorted({videos for _, videos in runs}, reverse=True)
    for draw in ("by rank", "at random"):
        assert runs[f"{draw}, equal epochs", part] == part // 12 < whole // 12
        assert runs[f"{draw}, equal updates", part] == whole // 12


def test_the_other_studies_fine_tune(world, paper, model, tmp_path):
    corpus, settings = world / "corpus", paper | {"steps": 1, "seeds": 1}
    shares = narravid.study("fine-tuning", corpus, tmp_path, from_=model, **settings).findings
    assert [row.videos / shares[0].videos for row in shares[:4]] == approx(
        [1, 0.5, 0.2, 0.1], abs=0.03
    )
    assert all(row.mean > 90 for row in shares if row.measure == "Within a video")
    other = shutil.copytree(corpus, tmp_path / "other")
    sources = narravid.study("sources", corpus, tmp_path, sources=[other], **settings).findings
    labels = ["no source", "1. other alone", "1. other, then fine-tuned"]
    assert [row.variant for row in sources[:3]] == labels


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"preset": "paper"}, "needs --word-vectors"),
        ({"features": "resnet152"}, "one image-text encoder"),
        ({"features": "s3d"}, "no features from s3d"),
        ({"epoch": 3}, "did you mean epochs"),
        ({"split": "training"}, "did you mean train"),
        ({"from_": "nowhere"}, "not a trained model"),
    ],
)
def test_training_says_what_is_wrong_before_it_writes(world, tmp_path, settings, message):
    with pytest.raises(narravid.NarravidError, match=message):
        narravid.train("embedding", world / "corpus", tmp_path / "model", **settings)
    assert not (tmp_path / "model").exists()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not a count and a width"),
        (b"2 8\nb " + bytes(32), "cut short"),
        (b"1 8\nb" + b" 0.123456" * 8, "text format"),
    ],
)
def test_bad_word_vectors_are_named(world, paper, tmp_path, content, message):
    (tmp_path / "bad.bin").write_bytes(content)
    settings = paper | {"word_vectors": tmp_path / "bad.bin"}
    with pytest.raises(narravid.ModelError, match=message):
        narravid.train("embedding", world / "corpus", tmp_path / "model", **settings)


class Trap:
    def __reduce__(self):
        return print, ("ran code",)


def test_a_checkpoint_runs_no_code_and_names_what_it_lacks(world, tmp_path, capsys):
    torch.save({"weight": Trap()}, tmp_path / "trap.pth")
    with pytest.raises(narravid.ModelError, match="than plain tensors"):
        narravid.search(world / "corpus", "b", model=tmp_path / "trap.pth")
    assert "ran code" not in capsys.readouterr().out
    alone = shutil.copy(world / "howto100m_pt_model.pth", tmp_path)
    with pytest.raises(narravid.ModelError, match=GOOGLE_NEWS):
        narravid.search(world / "corpus", "b", model=alone)


def test_s3d_features_are_searched_in_s3ds_own_space(tiny_model, tmp_path):
    weights = tiny_model("backbones") / "s3d.pth"
    sides = S3DSpace(weights)
    width = torch.load(weights)["fc.weight"].shape[1]
    rows = {"one": np.eye(width)[[0, 1]], "two": np.eye(width)[[2, 3]]}
    import_rows(tmp_path / "corpus", tmp_path / "rows", rows, "s3d")
    with pytest.raises(narravid.ModelError, match="no model to encode a query"):
        narravid.search(tmp_path / "corpus", "knead", by="picture")
    hits = narravid.search(tmp_path / "corpus", "knead", model=weights)
    text = sides.encode_texts(["knead"])[0]
    expected = {id: sides.project(np.float16(own)).mean(axis=0) @ text for id, own in rows.items()}
    assert {hit.video_id: hit.score for hit in hits} == approx(expected)


def test_narration_is_learned_where_it_is_shown_and_peoples_captions_as_they_are():
    clips = [
        Clip("v", 0, 2, "knead", "en", 0.9, visible=True, shown_start=3, shown_end=5),
        Clip("v", 2, 4, "subscribe", "en", 0.1, visible=False, shown_start=2, shown_end=4),
    ]
    corpus = SimpleNamespace(clips=lambda ids: clips)

    def pairs(origin, **settings):
        return pairs_of(corpus, ["v"], EmbeddingSettings(**settings), {"v": origin})["v"]

    as_spoken = [(0, 2, ("knead",)), (2, 4, ("subscribe",))]
    assert pairs("speech") == [(3, 5, ("knead",))]
    assert pairs("speech", pairs="all", spans="spoken") == as_spoken
    assert pairs("captions", min_clip_seconds=5) == as_spoken
