"""The exports for trainers, loaded by the readers that people use."""

import csv
import io
import json
import pickle
import shutil
import tarfile
from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pytest
import webdataset
from conftest import AWKWARD
from synthetic import clock, numbering, read_video, tone, write_video

import narravid
from narravid import ledger
from narravid.cli import main
from narravid.corpus import CorpusWriter
from narravid.digests import file_digest
from narravid.formats.exporters import webdataset as shard_writer
from narravid.formats.outputs import alone_in, is_export
from narravid.media import probe
from narravid.records import (
    Clip,
    Copy,
    FeatureBlock,
    FileState,
    Media,
    Sighting,
    Source,
    Stream,
    Triplet,
)

pytestmark = pytest.mark.xdist_group("exports")

FPS, SECONDS = 10, 6
PICTURES, MOTION = Stream("tiny", "revision"), Stream("motion", "", rows_per_second=1.5)
# Each video's split and clips. Their ids are ones that trip up loaders and spreadsheets.
VIDEOS = {
    "001": ("train", [(0, 2, "Knead the dough.", 0.9), (1.5, 4, "Fold it in half.", 0.2)]),
    "=SUM(A1)": ("train", [(3, 9, "Rest it.", 0.7), (3, 9, "Cover it.", 0.7)]),
    "my test v1.2": ("train", [(0.5, 1, "Crème brûlée.", 0.6)] * 2),
    "-89pdY1gc3b": ("val", [(2, 3, "Paint the wall.", None)]),
}
TEXTS = sorted({clip[2] for _, clips in VIDEOS.values() for clip in clips})
ASKED = Triplet("001", 1, 3, "What is kneaded?", "the dough", "Knead the dough.")
ANSWERS = ("bowl", "bowl", "-intro", "@dish", "pot, small")


def store(writer, id, stage, records):
    writer.store(id, ledger.Entry(stage, ledger.IMPORTED, repr(records)), records)


def rows_of(stream):
    """Each row holds its own number."""
    numbers = np.arange(SECONDS * stream.rows_per_second, dtype=np.float16)
    return np.tile(numbers[:, None], (1, 4))


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    path = tmp_path_factory.mktemp("source") / "video.mp4"
    return write_video(path, SECONDS, fps=FPS, paint=numbering(FPS), audio=tone(SECONDS))


def write_corpus(folder, video):
    (folder / "videos").mkdir()
    with CorpusWriter.open(folder / "corpus", create=True) as writer:
        writer.use_stream(MOTION)
        writer.use_stream(PICTURES)
        for number, (id, (split, clips)) in enumerate(VIDEOS.items()):
            path = shutil.copy(video, folder / "videos" / f"{number}.mp4")
            writer.put_source(
                Source(id, file=FileState(str(path), 0, 0), split=split, task="+Bake")
            )
            store(writer, id, ledger.MEDIA, [Media(file_digest(path), probe(path, print))])
            store(writer, id, ledger.CLIPS, [Clip(id, *clip[:3], "en") for clip in clips])
            seen = [Sighting(score, start + 0.5, end + 0.5) for start, end, _, score in clips]
            store(writer, id, ledger.visibility_of(PICTURES), seen)
            for stream in (PICTURES, MOTION):
                store(writer, id, ledger.features_of(stream), [FeatureBlock(0, rows_of(stream))])
        store(writer, "001", ledger.TRIPLETS, [ASKED])
        store(writer, "001", ledger.answers_of(PICTURES), [Sighting(1.0, 1, 3)])
        original = writer.ledger["001"][ledger.features_of(PICTURES)].result
        store(writer, "my test v1.2", ledger.copies_of(PICTURES), [Copy("001", original)])
        question = Triplet("-89pdY1gc3b", 1.5, 5, "=1+1?", "bowl", answers=ANSWERS)
        store(writer, question.video_id, ledger.QUESTIONS, [question])
        writer.commit()
    return folder / "corpus"


def export(corpus, format, out, **settings):
    return narravid.export(corpus, format, out, progress=False, workers=1, **settings)


@pytest.fixture(scope="module")
def corpus(tmp_path_factory, video):
    return write_corpus(tmp_path_factory.mktemp("exports"), video)


@pytest.fixture(scope="module")
def shards(corpus):
    return export(corpus, "webdataset", corpus.parent / "shards", clips_per_shard=3)


@pytest.fixture(scope="module")
def load_dataset(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        import datasets

        patch.setattr(datasets.config, "HF_HUB_OFFLINE", True)
        patch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)
        patch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
        patch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY", True)

        def load(builder, folder, column):
            cache = str(tmp_path_factory.mktemp("datasets"))
            loaded = datasets.load_dataset(builder, data_dir=str(folder), cache_dir=cache)
            return loaded.cast_column(column, datasets.Video(decode=False))

        yield load


def read_shards(files):
    return list(webdataset.WebDataset(list(map(str, files)), shardshuffle=False).decode())


def assert_is_cut(file, facts, rows):
    numbers = [clock(picture) for picture in read_video(file)[1]]
    assert numbers == [n for n in range(FPS * SECONDS) if facts["start"] <= n / FPS < facts["end"]]
    assert np.asarray(rows)[0].tolist() == [int(facts["start"] + 0.49)] * 4


def times_of(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*.*") if path.name[0] != "."}


def read_csv(path):
    return list(csv.reader(io.StringIO(path.read_text("utf-8"))))


# Clips


def test_webdataset_reads_each_clip_with_its_text_triplets_and_features(shards, tmp_path):
    assert [s.name for s in shards] == ["train-000000.tar", "train-000001.tar", "val-000000.tar"]
    samples = {sample["txt"]: sample for sample in read_shards(shards)}
    assert sorted(sample["txt"] for sample in read_shards(shards)) == TEXTS
    for sample in samples.values():
        assert_is_cut(io.BytesIO(sample["mp4"]), sample["json"], sample["npy"])
    first = samples.pop("Knead the dough.")
    assert json.loads(first["triplets.jsonl"])["question"] == ASKED.question
    assert not any(sample["triplets.jsonl"] for sample in samples.values())
    (tmp_path / "clip.mp4").write_bytes(first["mp4"])
    assert probe(tmp_path / "clip.mp4", print).has_audio


def test_hugging_face_loads_the_shards(shards, load_dataset):
    loaded = load_dataset("webdataset", shards[0].parent, "mp4")
    assert loaded.num_rows == {"train": 5, "validation": 1}
    for row in [*loaded["train"], *loaded["validation"]]:
        assert_is_cut(io.BytesIO(row["mp4"]["bytes"]), row["json"], row["npy"])


def test_hugging_face_loads_a_videofolder_and_a_narrower_export_replaces_it(
    corpus, load_dataset, tmp_path
):
    export(corpus, "videofolder", tmp_path)
    loaded = load_dataset("videofolder", tmp_path, "video")
    assert loaded.num_rows == {"train": 5, "validation": 1}
    for row in [*loaded["train"], *loaded["validation"]]:
        assert_is_cut(row["video"]["path"], row, row["features"])
    assert loaded["train"][0]["triplets"][0]["answer"] == ASKED.answer
    assert is_export(tmp_path)
    (tmp_path / "val/mine").symlink_to(corpus.parent / "videos")
    assert not is_export(tmp_path / "val")
    (tmp_path / "val/mine").unlink()
    (tmp_path / "README.md").write_text("My clips")
    assert is_export(tmp_path / "train") and not is_export(tmp_path)

    before = times_of(tmp_path)
    filters = {"split": "train", "min_visibility": 0.5, "without_duplicates": True}
    export(corpus, "videofolder", tmp_path, **filters)
    loaded = load_dataset("videofolder", tmp_path, "video")
    assert loaded["train"]["text"] == ["Knead the dough.", "Rest it.", "Cover it."]
    assert len(loaded["validation"]) == 1
    clips = {path: time for path, time in times_of(tmp_path).items() if path.suffix == ".mp4"}
    assert len(clips) == 3
    assert clips.items() <= before.items()


def test_clips_can_follow_the_picture_at_another_size_and_rate(corpus, tmp_path):
    settings = {"spans": "shown", "max_short_side": 32, "fps": 5, "features": "none"}
    sample = read_shards(export(corpus, "webdataset", tmp_path, split="train", **settings))[0]
    pictures = read_video(io.BytesIO(sample["mp4"]))[1]
    assert [clock(picture) for picture in pictures] == list(range(6, 26, 2))
    assert pictures[0].shape == (32, 42, 3)
    assert "npy" not in sample


def test_a_failed_video_stops_no_other_and_a_rerun_cuts_only_that_one(video, tmp_path, capsys):
    corpus, out, videos = write_corpus(tmp_path, video), tmp_path / "out", tmp_path / "videos"
    write_video(videos / "0.mp4")
    with pytest.raises(SystemExit) as exit:
        main(["export", str(corpus), "webdataset", str(out), "--workers", "1"])
    assert exit.value.code == 3
    assert "has changed since" in " ".join(capsys.readouterr().err.split())
    assert len(read_shards(out.glob("*.tar"))) == 4

    shutil.rmtree(videos)
    videos.mkdir()
    shutil.copy(video, videos / "0.mp4")
    files = export(corpus, "webdataset", out)
    assert not files.failures
    assert sorted(sample["txt"] for sample in read_shards(files)) == TEXTS
    before = times_of(out)
    assert export(corpus, "webdataset", out) == files
    assert times_of(out) == before


def test_a_clip_over_damage_is_left_out(tmp_path, caplog):
    source = (AWKWARD / "broken/damaged_middle.mp4").resolve()
    with CorpusWriter.open(tmp_path / "corpus", create=True) as writer:
        writer.put_source(Source("a", file=FileState(str(source), 0, 0), split="train"))
        store(writer, "a", ledger.MEDIA, [Media(file_digest(source), probe(source, print))])
        store(writer, "a", ledger.CLIPS, [Clip("a", n, n + 1, str(n), "en") for n in (0, 3, 5)])
        writer.commit()
    files = export(tmp_path / "corpus", "webdataset", tmp_path / "out")
    assert [sample["txt"] for sample in read_shards(files)] == ["0", "5"]
    assert "Left out 1 damaged clips" in caplog.text


def test_an_interrupted_export_shows_nothing_and_continues(video, shards, tmp_path, monkeypatch):
    corpus, out = write_corpus(tmp_path, video), tmp_path / "out"
    write_shard = shard_writer._write_shard

    def interrupt_the_last(folder, name, samples):
        if name.startswith("val"):
            raise KeyboardInterrupt
        write_shard(folder, name, samples)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(shard_writer, "_write_shard", interrupt_the_last)
        export(corpus, "webdataset", out, clips_per_shard=3)
    assert not list(out.glob("[!.]*"))
    shutil.rmtree(tmp_path / "videos")
    files = export(corpus, "webdataset", out, clips_per_shard=3)
    assert [file.read_bytes() for file in files] == [shard.read_bytes() for shard in shards]
    assert sorted(out.iterdir()) == [out / ".narravid-export", *files]


def test_a_video_that_overruns_its_deadline_fails(corpus, tmp_path, caplog):
    with pytest.raises(narravid.NarravidError, match="every video failed"):
        export(corpus, "videofolder", tmp_path, split="val", deadline_seconds=0.001)
    assert "timed_out" in caplog.text


def move(corpus, id, split):
    with CorpusWriter.open(corpus) as writer:
        writer.put_source(replace(writer.sources[id], split=split))
        writer.commit()


def test_one_split_is_refused_beside_files_that_hold_its_videos_as_another(video, tmp_path):
    corpus, formats = write_corpus(tmp_path, video), ("webdataset", "videofolder", "ivqa")
    for format in formats:
        export(corpus, format, tmp_path / format, split="val")
    move(corpus, "-89pdY1gc3b", "test")
    for format in formats:
        with pytest.raises(narravid.NarravidError, match=r"val.* holds -89pdY1gc3b, which is now"):
            export(corpus, format, tmp_path / format, split="test")


def test_a_moved_video_is_noticed_if_only_its_copy_is_to_be_written(video, tmp_path):
    corpus, out = write_corpus(tmp_path, video), tmp_path / "out"
    with CorpusWriter.open(corpus) as writer:
        writer.put_source(Source("'90s", number=9, split="test"))
        original = writer.ledger["001"][ledger.features_of(PICTURES)].result
        store(writer, "'90s", ledger.copies_of(PICTURES), [Copy("001", original)])
        for id in ("'90s", "001"):
            store(writer, id, ledger.QUESTIONS, [replace(ASKED, video_id=id, answers=ANSWERS)])
        writer.commit()
    export(corpus, "ivqa", out, split="test")
    move(corpus, "'90s", "train")
    for without_duplicates in (False, True):
        with pytest.raises(narravid.NarravidError, match="holds '90s, which is now"):
            export(corpus, "ivqa", out, split="train", without_duplicates=without_duplicates)


def test_somebody_elses_shard_is_left_alone(corpus, tmp_path):
    tarfile.open(tmp_path / "train-000000.tar", "w").close()
    with pytest.raises(narravid.NarravidError, match="not a file that narravid wrote"):
        export(corpus, "webdataset", tmp_path)


def test_two_exports_cannot_write_to_one_folder_at_once(corpus, tmp_path):
    with alone_in(tmp_path), pytest.raises(narravid.NarravidError, match="another export"):
        export(corpus, "jsonl", tmp_path)
    assert export(corpus, "jsonl", tmp_path)


def test_tables_hold_the_clips_that_the_corpus_reads(corpus, tmp_path):
    export(corpus, "parquet", tmp_path, min_visibility=0.65)
    with narravid.Corpus.open(corpus) as opened:
        kept = [clip for clip in opened.clips() if (clip.visibility or 0) >= 0.65]
    rows = pd.read_parquet(tmp_path / "clips.parquet").to_dict("records")
    assert rows == [{"id": clip.id, **asdict(clip)} for clip in kept]
    assert [(row["visibility"], row["shown_start"]) for row in rows] == [
        (0.9, 0.5),
        *[(0.7, 3.5)] * 2,
    ]


# The papers' files, read with the calls that their trainers make


def test_howto100m_gives_each_listed_video_captions_and_both_streams(corpus, tmp_path):
    export(corpus, "howto100m", tmp_path, features_3d="motion", min_visibility=0.5)
    captions = pickle.loads((tmp_path / "caption.pickle").read_bytes())
    listed = pd.read_csv(tmp_path / "train.csv")
    assert len(listed) == len(listed["task"]) == 3
    assert captions[listed["video_id"][0]] == {"start": [0], "end": [2], "text": ["knead dough"]}
    for id, path in zip(listed["video_id"], listed["path"], strict=True):
        assert captions[id]["text"]
        assert np.array_equal(np.load(tmp_path / "features" / path), rows_of(PICTURES))
        assert np.array_equal(np.load(tmp_path / "features_3d" / path), rows_of(MOTION))
    assert json.loads((tmp_path / "caption.json").read_bytes()) == captions
    assert "Knead the dough." in (tmp_path / "raw_caption.json").read_text()
    cells = [cell for path in tmp_path.glob("*.csv") for row in read_csv(path) for cell in row]
    assert not any(cell.startswith(("=", "+")) for cell in cells)
    assert (tmp_path / "task_ids.csv").read_text() == "0\t'+Bake\n"


def test_howto100m_has_the_trainers_rates_and_no_test_video_that_it_could_train_on(
    corpus, tmp_path
):
    export(corpus, "howto100m", tmp_path, features="motion", features_3d="tiny")
    assert np.load(tmp_path / "features/001.npy")[:, 0].tolist() == [0, 2, 3, 5, 6, 8]
    assert np.load(tmp_path / "features_3d/001.npy")[:, 0].tolist() == [0, 1, 1, 2, 3, 3, 4, 5, 5]
    listed = pd.read_csv(tmp_path / "HowTo100M_v1.csv")
    assert len(listed) == len(VIDEOS)
    assert list(listed) == ["video_id", "category_1", "category_2", "rank", "task_id"]


@pytest.mark.parametrize("format", ["howto100m", "howtovqa"])
def test_one_split_does_not_take_away_the_text_of_another(corpus, tmp_path, format):
    export(corpus, format, tmp_path)
    before = times_of(tmp_path)
    with pytest.raises(narravid.NarravidError, match="would lose its videos' text"):
        export(corpus, format, tmp_path, split="train")
    assert times_of(tmp_path) == before


def test_howtovqa_has_triplets_and_a_row_for_each_second(corpus, tmp_path):
    export(corpus, "howtovqa", tmp_path, features="motion")
    triplets = pickle.loads((tmp_path / "howtovqa.pkl").read_bytes())
    ((id, path),) = pd.read_csv(tmp_path / "train_howtovqa.csv")[["video_id", "video_path"]].values
    assert triplets[id] == {
        "start": [1],
        "end": [3],
        "question": [ASKED.question],
        "answer": [ASKED.answer],
        "text": [ASKED.sentence],
    }
    assert np.load(tmp_path / "features" / path)[:, 0].tolist() == [0, 2, 3, 5, 6, 8]
    assert pd.read_csv(tmp_path / "val_howtovqa.csv").empty


def test_ivqa_has_five_answers_and_no_formula(corpus, tmp_path):
    files = export(corpus, "ivqa", tmp_path)
    assert [file.name for file in files] == ["test.csv", "train.csv", "val.csv"]
    header, row = read_csv(tmp_path / "val.csv")
    assert ",".join(header) == (
        "video_id,start,end,question,answer1,answer2,answer3,answer4,answer5,type"
    )
    assert row[:4] == ["-89pdY1gc3b", "1", "4", "'=1+1?"]
    assert row[4:] == ["bowl", "bowl", "-intro", "'@dish", "pot, small", "0"]


@pytest.mark.parametrize(
    ("format", "settings", "message"),
    [
        ("howtovqa", {"split": "val"}, "have no triplets"),
        ("ivqa", {"split": "train"}, "no questions"),
        ("webdataset", {"split": "test"}, "no clips were written"),
        ("npy", {"features": "moton"}, "did you mean motion"),
        ("npy", {"features": "none"}, "holds only features"),
        ("videofolder", {"min_visibility": 2}, "min_visibility cannot be 2"),
    ],
)
def test_an_export_that_cannot_be_made_says_why(corpus, tmp_path, format, settings, message):
    with pytest.raises(narravid.NarravidError, match=message):
        export(corpus, format, tmp_path, **settings)
    assert not list(tmp_path.iterdir())
