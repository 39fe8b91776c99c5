import json
import shutil

import numpy as np
import pyarrow.parquet as pq
import pytest
from support import contents, write_srt
from synthetic import write_video

import narravid
from narravid.narration.subtitles import read_subtitles

pytestmark = pytest.mark.xdist_group("search")

LESSON = [(1, 3, "Type <x> & press -->."), (30, 34, "Chopping the onions finely.")]


@pytest.fixture(scope="module")
def corpus(tmp_path_factory, quick):
    folder = tmp_path_factory.mktemp("search")
    write_video(folder / "in" / "lesson.mp4", 70)
    write_srt(folder / "in" / "lesson.srt", LESSON)
    write_video(folder / "in" / "kitchen.mp4")
    write_srt(folder / "in" / "kitchen.zh.srt", [(0, 3, "先把洋葱切成小块。然后加入番茄。")])
    write_video(folder / "in" / "mute.mp4", 0.3)
    (folder / "in" / "empty.mp4").touch()
    narravid.build(folder / "in", folder / "corpus", **quick)
    return folder / "corpus"


@pytest.mark.parametrize(
    ("query", "texts"),
    [
        ("chop an ONION", ["Chopping the onions finely."]),
        ("番茄", ["然后加入番茄。"]),
        ("'\" OR (text:* --", []),
    ],
)
def test_speech_search_finds_words(corpus, query, texts):
    assert [hit.text for hit in narravid.search(corpus, query, by="speech")] == texts


def test_picture_search_covers_every_video_from_end_to_end(corpus):
    hits = narravid.search(corpus, "a b", by="picture", k=100)
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    assert {hit.video_id for hit in hits} == {"lesson", "kitchen", "mute"}
    spans = sorted((hit.start, hit.end) for hit in hits if hit.video_id == "lesson")
    assert [start for start, _ in spans] + [70] == [0] + [end for _, end in spans]


def test_a_score_comes_from_the_moments_own_rows(corpus, quick):
    from narravid.models.checkpoints import find_checkpoint
    from narravid.models.encoder import TextEncoder
    from narravid.models.hardware import Hardware

    query = TextEncoder(find_checkpoint(quick["encoder"]), Hardware()).encode(["a b"])[0]
    with narravid.Corpus.open(corpus) as opened:
        rows = opened.features("lesson")[30:34].astype(float)  # across two stored blocks
    pooled = np.exp(rows @ query / 0.05) @ rows
    hits = narravid.search(corpus, "a b", by="picture", k=100)
    (score,) = (hit.score for hit in hits if hit.start == 30)
    assert score == pytest.approx(pooled @ query / np.linalg.norm(pooled), abs=1e-4)


def test_speech_adds_to_the_picture(corpus):
    both, picture = (
        {hit.start: hit.score for hit in narravid.search(corpus, "onions", by=by, k=100)}
        for by in ("both", "picture")
    )
    assert both[30] > picture[30]
    assert both[34] == picture[34]


@pytest.mark.parametrize(
    "arguments", [{"query": " "}, {"query": "a" * 3000}, {"query": "a", "k": 0}]
)
def test_a_senseless_search_is_refused(corpus, arguments):
    with pytest.raises(narravid.UsageError):
        narravid.search(corpus, **arguments)


def test_a_model_that_did_not_make_the_features_is_refused_by_name(corpus, tiny_model):
    with pytest.raises(narravid.ModelError, match=r"clip does not fit.*from .*siglip"):
        narravid.search(corpus, "a", model=tiny_model("clip"))


def test_an_encoder_that_changed_in_its_folder_is_refused(videos, tmp_path, quick):
    encoder = shutil.copytree(quick["encoder"], tmp_path / "encoder")
    narravid.build(videos, tmp_path / "corpus", skip=quick["skip"], encoder=encoder)
    weights = encoder / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:-1] + b"\x01")
    with pytest.raises(narravid.ModelError, match="has changed"):
        narravid.search(tmp_path / "corpus", "a")


def test_a_corpus_without_features_is_searched_by_speech(videos, tmp_path):
    narravid.build(videos, tmp_path / "corpus", skip="speech,features,qa")
    assert [hit.video_id for hit in narravid.search(tmp_path / "corpus", "wheel")] == ["tyre"]
    with pytest.raises(narravid.CorpusError, match="no features"):
        narravid.search(tmp_path / "corpus", "wheel", by="picture")


def test_jsonl_and_parquet_hold_the_same_rows(corpus, tmp_path):
    narravid.export(corpus, "jsonl", tmp_path)
    narravid.export(corpus, "parquet", tmp_path)
    tables = {}
    for name in ("videos", "clips", "triplets"):
        tables[name] = list(map(json.loads, (tmp_path / f"{name}.jsonl").read_bytes().splitlines()))
        assert tables[name] == pq.read_table(tmp_path / f"{name}.parquet").to_pylist()
    assert [(v["id"], v["status"], v["language"], v["width"]) for v in tables["videos"]] == [
        ("empty", "failed", None, None),
        ("kitchen", "ok", "zh", 64),
        ("lesson", "ok", "en", 64),
        ("mute", "ok", None, 64),
    ]
    assert [clip["video_id"] for clip in tables["clips"]] == ["kitchen"] * 2 + ["lesson"] * 2


def test_npy_has_a_unit_row_for_each_second(corpus, tmp_path):
    files = narravid.export(corpus, "npy", tmp_path)
    assert [file.name for file in files] == ["kitchen.npy", "lesson.npy", "mute.npy"]
    rows = np.load(tmp_path / "lesson.npy")
    assert (rows.shape, rows.dtype) == ((70, 32), np.float16)
    assert np.allclose(np.linalg.norm(rows, axis=1), 1, atol=0.01)


def test_exported_subtitles_read_back(corpus, tmp_path):
    narravid.export(corpus, "subtitles", tmp_path)
    cues = [(cue.start, cue.end, cue.text) for cue in read_subtitles(tmp_path / "lesson.vtt")]
    assert cues == LESSON


def test_an_export_replaces_only_its_own_untouched_files(corpus, tmp_path):
    (tmp_path / "mute.npy").write_text("mine")
    with pytest.raises(
        narravid.NarravidError, match=r"mute\.npy is not a file that narravid wrote"
    ):
        narravid.export(corpus, "npy", tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["mute.npy"]
    assert narravid.export(corpus, "jsonl", tmp_path) == narravid.export(corpus, "jsonl", tmp_path)
    (tmp_path / "clips.jsonl").write_text("edited")
    with pytest.raises(narravid.NarravidError, match="changed since"):
        narravid.export(corpus, "jsonl", tmp_path)
    assert (tmp_path / "clips.jsonl").read_text() == "edited"


def test_an_export_deletes_nothing_and_says_what_is_left_over(corpus, tmp_path, caplog):
    copy = shutil.copytree(corpus, tmp_path / "corpus")
    narravid.export(copy, "npy", tmp_path / "out")
    narravid.remove(copy, "mute")
    assert len(narravid.export(copy, "npy", tmp_path / "out")) == 2
    assert (tmp_path / "out" / "mute.npy").exists()
    assert "remain, such as mute.npy" in caplog.text


def test_records_keep_their_order_when_compaction_shuffles_rows(corpus, tmp_path):
    import lance

    copy = shutil.copytree(corpus, tmp_path / "corpus")
    manifest = json.loads((copy / "narravid.json").read_text())
    for name in manifest["versions"]:
        rows = lance.dataset(path := copy / "tables" / f"{name}.lance").to_table()
        shuffled = rows.take(np.random.default_rng(1).permutation(len(rows)))
        manifest["versions"][name] = lance.write_dataset(shuffled, path, mode="overwrite").version
    (copy / "narravid.json").write_text(json.dumps(manifest))
    assert contents(copy) == contents(corpus)
