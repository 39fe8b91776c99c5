"""Training gives the same however a batch is split: between processes, or to fit into memory."""

import json
import os
import pickle
import socket
import subprocess
import sys

import numpy as np
import pytest
import teammate
import torch
from pytest import approx
from safetensors.torch import load_file
from test_embedding import import_rows
from word_files import write_word2vec

import narravid
from narravid.models.vqa.dropout import Dropout
from narravid.models.vqa.transformer import Packing
from narravid.training.embedding import EmbeddingCourse
from narravid.training.learner import Learner
from narravid.training.vqa import vqa_course
from narravid.training.vqa_settings import VqaSettings

pytestmark = pytest.mark.xdist_group("devices")

WORDS = list("bcdefg")
RECIPES = ["heads", "words", "mil-nce", "one video", "triplets", "paper", "questions", "narration"]


@pytest.fixture(scope="module")
def recipes(tmp_path_factory, tiny_model):
    """Videos have different numbers of lines of different lengths, and share texts and answers."""
    folder, random = tmp_path_factory.mktemp("devices"), np.random.default_rng(0)
    captions, triplets, rows, questions = {}, {}, {}, []
    for number in range(12):
        cuts = np.cumsum([0, *random.integers(1, 3 + number, 2 + number % 4)]).tolist()
        times, id = {"start": cuts[:-1], "end": cuts[1:]}, f"video{number:06}"
        said = [" ".join(random.choice(WORDS, random.integers(1, 4))) for _ in cuts[1:]]
        captions[id] = times | {"text": said}
        asked = [f"what is {text}?" for text in said]
        triplets[id] = times | {"question": asked, "answer": [text[0] for text in said]}
        rows[id] = rows[f"vid{number}"] = random.normal(size=(cuts[-1], 32))
        questions += [{"video_id": number, "question": q, "answer": q[8]} for q in asked]
    (folder / "caption.json").write_text(json.dumps(captions))
    (folder / "howtovqa.pkl").write_bytes(pickle.dumps(triplets))
    (folder / "train_qa.json").write_text(json.dumps(questions))
    corpus = folder / "corpus"
    files = {"howto100m": "caption.json", "howtovqa": "howtovqa.pkl", "msvd-qa": "train_qa.json"}
    for format, name in files.items():
        narravid.import_(corpus, format, folder / name, progress=False)
    import_rows(corpus, folder / "rows", rows, tiny_model("siglip"))
    vectors = write_word2vec(folder / "words.bin", {w: random.normal(size=20) for w in WORDS})

    batch = {"split": "all", "videos_per_batch": 5, "pairs_per_video": 3}
    words = batch | {"preset": "paper", "word_vectors": str(vectors), "width": 16}
    vqa = batch | {"text_model": str(tiny_model("distilbert")), "width": 16, "video_dropout": 0.3}
    trained = vqa | {"preset": "paper", "mask_probability": 0.3}
    settings = {
        "heads": ("embedding", batch | {"pairs": "all"}),
        "words": ("embedding", words),
        "mil-nce": ("embedding", words | {"loss": "mil-nce", "min_clip_seconds": 0}),
        "one video": ("embedding", words | {"videos_per_batch": 1, "min_clip_seconds": 0}),
        "triplets": ("vqa", vqa),
        "paper": ("vqa", trained),
        "questions": ("vqa", trained | {"examples": "questions", "pairs_per_video": 1}),
        "narration": ("vqa", trained | {"examples": "narration"}),
    }
    return {name: (kind, str(corpus), own) for name, (kind, own) in settings.items()}


@pytest.fixture(scope="module")
def alone(recipes):
    return {name: teammate.first_gradients(*recipe) for name, recipe in recipes.items()}


@pytest.fixture(scope="module")
def short(recipes):
    pace = {"steps": 4, "learning_rate": 0.01, "precision": "fp32", "checkpoint_seconds": 0}
    return recipes["words"][2] | pace | {"progress": False}


@pytest.fixture(scope="module")
def pair(recipes, alone, short, tmp_path_factory):
    """Two real processes do all their jobs, and then a command. The second is short of memory."""
    folder, corpus = tmp_path_factory.mktemp("pair"), recipes["words"][1]
    run, vqa = (corpus, str(folder / "resumed"), short), recipes["triplets"][2]
    # The second process has no video, and so no gradients of its own to add up.
    idle = corpus, str(folder / "idle"), short | {"videos_per_batch": 1}
    # What each of the two is given.
    runs = {
        "follower fails": [run, (*run, 1)],
        "leader fails": [(*run, 2), run],
        "no memory": [idle, (*idle, "memory")],
        "two precisions": [run, (*run[:2], short | {"precision": "fp16"})],
        "resumed": [run] * 2,
        "again": [run] * 2,
        "refused": [(corpus, corpus, short)] * 2,
    }
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in vqa.items()]
    command = ["train", "vqa", corpus, "-o", str(folder / "vqa"), "--steps=2", "--json", *flags]
    jobs = {"gradients": recipes, "runs": runs, "command": command}
    (folder / "jobs.json").write_text(json.dumps(jobs))
    with socket.create_server(("127.0.0.1", 0)) as free:
        meeting = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(free.getsockname()[1])}
    loopback = "lo0" if sys.platform == "darwin" else "lo"
    shared = meeting | {"WORLD_SIZE": "2", "OMP_NUM_THREADS": "1", "GLOO_SOCKET_IFNAME": loopback}
    processes = [
        subprocess.Popen(
            [sys.executable, teammate.__file__, folder / "jobs.json", folder],
            env=os.environ | shared | {"RANK": str(rank), "CUDA_VISIBLE_DEVICES": ""},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        for rank in range(2)
    ]
    try:
        outputs = [process.communicate(timeout=300) for process in processes]
    finally:
        for process in processes:
            process.kill()
    assert [process.returncode for process in processes] == [0, 0], outputs
    return folder, [torch.load(folder / f"{rank}.pt") for rank in range(2)], outputs


def assert_same(found, expected):
    assert expected["loss"] > 0
    largest = max(own.abs().max() for n, own in expected.items() if own is not None and n != "loss")
    torch.testing.assert_close(found, expected, rtol=1e-4, atol=1e-5 * largest)


@pytest.mark.parametrize("name", RECIPES)
def test_two_processes_have_the_gradients_of_one(pair, alone, name):
    for found in pair[1]:
        assert_same(found[name], alone[name])


@pytest.mark.parametrize("name", RECIPES)
def test_a_batch_in_pieces_has_the_gradients_of_the_whole(recipes, alone, name):
    found = teammate.first_gradients(*recipes[name], pieces=4)
    assert_same(found, alone[name])


@pytest.mark.parametrize(
    ("name", "rank", "message"),
    [
        ("follower fails", 1, "the disk is gone"),
        ("leader fails", 0, "the disk is gone"),
        ("no memory", 1, "too little free memory"),
        ("refused", 0, "holds other files"),
    ],
)
def test_an_error_in_one_process_stops_all(pair, name, rank, message):
    own, other = pair[1][rank][name], pair[1][1 - rank][name]
    assert message in own
    assert other == f"process {rank} stopped: {own}"


def test_scaled_gradients_are_never_added_to_plain_ones(pair):
    for found in pair[1]:
        assert found["two precisions"] == "the processes were given different precisions"


def test_two_processes_resume_to_the_weights_of_one(pair, recipes, short, tmp_path):
    folder, found, _ = pair
    assert [own[name] for own in found for name in ("resumed", "again")] == [4] * 4
    assert narravid.train("embedding", recipes["words"][1], tmp_path, **short).best_step
    weights = (load_file(own / "model.safetensors") for own in (folder / "resumed", tmp_path))
    torch.testing.assert_close(*weights, rtol=0, atol=1e-4)


def test_one_process_writes_and_speaks(pair):
    folder, _, (leader, follower) = pair
    assert json.loads(leader[0])["steps"] == 2
    assert "Training: 2/2" in leader[1]
    assert follower == ("", "")
    assert len(list((folder / "vqa" / "logs").iterdir())) == 1


@pytest.mark.parametrize(("size", "message"), [("2", "without a launcher"), ("1", "seeds must")])
def test_a_study_refuses_a_launcher_of_several(recipes, tmp_path, monkeypatch, size, message):
    for name, value in {"RANK": "0", "WORLD_SIZE": size, "MASTER_ADDR": "127.0.0.1"}.items():
        monkeypatch.setenv(name, value)
    with pytest.raises(narravid.UsageError, match=message):
        narravid.study("negatives", recipes["words"][1], tmp_path, seeds=0)


def test_memory_that_no_pieces_fit_into_is_named(recipes, short, tmp_path, monkeypatch):
    monkeypatch.setattr(EmbeddingCourse, "embed", teammate.run_out)
    with pytest.raises(narravid.ModelError, match="too little free memory"):
        narravid.train("embedding", recipes["words"][1], tmp_path, **short)


def test_fp16_scales_the_loss_and_learns_as_fp32_does(recipes, short, tmp_path, monkeypatch):
    real, seen = Learner.step, {}

    def step(learner, *arguments):
        seen.setdefault(learner.loss_scale, []).append((loss := real(learner, *arguments)).item())
        return loss

    monkeypatch.setattr(Learner, "step", step)
    for bits in ("fp32", "fp16"):
        narravid.train(
            "embedding", recipes["words"][1], tmp_path / bits, **short | {"precision": bits}
        )
    assert seen[2**16] == approx(seen[1], rel=0.02)


def test_videos_stay_in_memory_only_if_all_fit_and_give_the_same_weights(
    recipes, short, tmp_path, monkeypatch
):
    real, reads, weights = EmbeddingCourse.read, [], set()
    monkeypatch.setattr(EmbeddingCourse, "read", lambda c, ids: reads.extend(ids) or real(c, ids))
    for cache_gb, most_reads in [(1, 1), (1e-6, 2)]:
        reads.clear()
        folder = tmp_path / str(most_reads)
        trained = narravid.train(
            "embedding", recipes["words"][1], folder, **short, cache_gb=cache_gb
        )
        assert trained.best_step
        assert max(map(reads.count, reads)) == most_reads
        weights.add((folder / "model.safetensors").read_bytes())
    assert len(weights) == 1


def test_answers_are_encoded_where_the_network_is_and_not_rounded_by_training(recipes, monkeypatch):
    def answer_vectors(stream, answers, device):
        calls.add((device, torch.is_autocast_enabled(device)))
        return np.ones((len(answers), 32), np.float32)

    calls, (_, corpus, settings) = set(), recipes["triplets"]
    monkeypatch.setattr("narravid.query.answering.trained.answer_vectors", answer_vectors)
    with narravid.Corpus.open(corpus) as opened, torch.autocast("cpu"):
        vqa_course(opened, VqaSettings(**settings), None).network.embed_answers(WORDS)
    assert calls == {("cpu", False)}


def test_dropout_drops_its_share_anew_for_each_token_use_and_seed():
    def draws(*seeds):
        dropout = Dropout(0.25, seeds, *Packing.of([20] * len(seeds)), torch.device("cpu"))
        return torch.cat([dropout(torch.ones(20 * len(seeds), 1000)) for _ in range(3)])

    found = draws(hash((1,)), hash((2,)))
    assert found.unique().tolist() == approx([0, 4 / 3])
    assert found.mean().item() == approx(1, abs=0.01)
    assert (torch.corrcoef(found) - torch.eye(120)).abs().max() < 0.2
