"""Importing MSR-VTT and features."""

import json
import shutil

import numpy as np
import pytest
from support import clips_of, contents, run, videos_of, work_done
from synthetic import write_video

import narravid

CAPTIONS = {
    "videos": [
        {
            "video_id": "bread",
            "url": "https://www.youtube.com/watch?v=-b3_x9QkLmA",
            "start time": 10,
            "end time": 22.5,
            "split": "validate",
            "category": 0,
        },
        {"video_id": "video2", "start time": 0, "end time": 10, "split": "train"},
    ],
    "sentences": [
        {"video_id": "bread", "caption": "a man kneads dough"},
        {"video_id": "video2", "caption": "a dog runs. it barks"},
        {"video_id": "bread", "caption": "hands press  dough"},
    ],
}


@pytest.fixture
def corpus(tmp_path):
    (tmp_path / "info.json").write_text(json.dumps(CAPTIONS))
    narravid.import_(tmp_path / "corpus", "msrvtt", tmp_path / "info.json")
    return tmp_path / "corpus"


def write_features(folder, **rows):
    folder.mkdir(exist_ok=True)
    for name, shape in rows.items():
        np.save(folder / f"{name}.mp4.npy", np.random.default_rng(shape[0]).normal(size=shape))
    return folder


def test_each_caption_is_a_clip_of_the_whole_video(corpus):
    assert clips_of(corpus) == [
        (0, 12.5, "a man kneads dough"),
        (0, 12.5, "hands press dough"),
        (0, 10, "a dog runs. it barks"),
    ]
    video = videos_of(corpus)["bread"]
    assert (video.status, video.split, video.category, video.path) == ("ok", "val", "0", None)
    assert [hit.video_id for hit in narravid.search(corpus, "dough")] == ["bread"]


def test_video_files_join_their_captions_whenever_they_come(corpus, videos, quick):
    assert narravid.build(videos / "bread.mp4", corpus, **quick).videos == 2
    assert clips_of(corpus, "bread") == [(0, 4, "a man kneads dough"), (0, 4, "hands press dough")]
    assert videos_of(corpus)["video2"].cause.startswith("no_features")


def test_imported_features_count_as_done(corpus, tmp_path, quick, capsys):
    folder = write_features(tmp_path / "rows", bread=(13, 32), video2=(10, 32), stray=(3, 32))
    result = run("import", corpus, "features", folder, "--encoder", quick["encoder"], "--rate", 1)
    assert result.returncode == 0
    assert {hit.video_id for hit in narravid.search(corpus, "a")} == {"bread", "video2"}
    capsys.readouterr()
    narravid.build([], corpus, skip="speech,qa")
    assert work_done(capsys) == {"Visibility": 2}
    with narravid.Corpus.open(corpus) as opened:
        rows = np.load(folder / "bread.mp4.npy")
        unit_rows = rows / np.linalg.norm(rows, axis=1, keepdims=True)
        assert np.allclose(opened.features("bread"), unit_rows, atol=1e-3)


def test_the_order_of_imports_does_not_matter(corpus, tmp_path):
    folder = write_features(tmp_path / "rows", bread=(19, 8), video2=(15, 8))
    for target in (corpus, tmp_path / "other"):
        narravid.import_(target, "features", folder, encoder="s3d", rate=1.5)
    narravid.import_(tmp_path / "other", "msrvtt", tmp_path / "info.json")
    assert contents(tmp_path / "other") == contents(corpus)
    with pytest.raises(narravid.ModelError, match="s3d features have no model"):
        narravid.search(corpus, "dough", by="picture")


@pytest.mark.parametrize(
    ("rows", "rate", "message"),
    [
        ({"bread": (13, 32), "video2": (10, 16)}, 1, "is 16 wide"),
        ({"bread": (13, 16)}, 1, "makes rows 32 wide, but these are 16"),
        ({"bread": (25, 32)}, 1, "about 2 rows a second, not 1"),
        ({"bread": (32,)}, 1, r"not \(rows, width\)"),
        ({"stray": (13, 32)}, 1, "no feature file is named for"),
        ({"bread": (13, 32)}, None, "need their encoder's name and their rate"),
    ],
)
def test_features_that_do_not_fit_are_refused(corpus, tmp_path, quick, rows, rate, message):
    before, folder = narravid.status(corpus), write_features(tmp_path / "rows", **rows)
    with pytest.raises(narravid.NarravidError, match=message):
        narravid.import_(corpus, "features", folder, encoder=quick["encoder"], rate=rate)
    assert narravid.status(corpus) == before


def test_a_wrong_rate_can_be_corrected_and_more_files_added(tmp_path):
    for name, rate in [("a", 2), ("a", 1), ("b", 1)]:
        folder = write_features(tmp_path / name, **{name: (20, 8)})
        narravid.import_(tmp_path / "corpus", "features", folder, encoder="s3d", rate=rate)
    assert [video.duration for video in videos_of(tmp_path / "corpus").values()] == [20, 20]


def test_a_replaced_video_loses_its_imported_features(corpus, videos, tmp_path):
    narravid.import_(corpus, "msrvtt", tmp_path / "info.json", videos=videos)
    folder = write_features(tmp_path / "rows", bread=(4, 8), video2=(10, 8))
    narravid.import_(corpus, "features", folder, encoder="s3d", rate=1)
    write_video(videos / "bread.mp4", 9)
    narravid.build([], corpus, skip="speech,qa")
    assert [rows is None for *_, rows in contents(corpus).values()] == [True, False]


def test_a_second_folder_of_files_adds_no_videos(corpus, videos, tmp_path):
    for folder in (videos, shutil.copytree(videos, tmp_path / "copy")):
        assert narravid.import_(corpus, "msrvtt", tmp_path / "info.json", videos=folder).videos == 2


def test_a_pickled_array_is_not_loaded(corpus, tmp_path):
    np.save(tmp_path / "bread.npy", np.array([[print]], dtype=object))
    with pytest.raises(narravid.NarravidError, match="not an array of numbers"):
        narravid.import_(corpus, "features", tmp_path, encoder="s3d", rate=1)


@pytest.mark.parametrize(
    "text",
    [
        'key,video_id,sentence\nret0,video1,"a cat, asleep"\n',
        "\ufeffMy list\r\n\r\nKey;Video ID;Sentence\r\n;;\r\nret0; video1 ;a cat, asleep\r\n",
        "sentence\tvideo_id\na cat, asleep\tvideo1",
    ],
)
def test_a_list_reads_the_same_however_it_is_saved(tmp_path, text):
    (tmp_path / "test.csv").write_text(text, encoding="utf-8", newline="")
    narravid.import_(tmp_path / "corpus", "msrvtt", tmp_path / "test.csv")
    assert [text for *_, text in clips_of(tmp_path / "corpus", "video1")] == ["a cat, asleep"]
    assert videos_of(tmp_path / "corpus")["video1"].split == "test"


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "video_id,sentence\nvideo1,a cat, asleep", "line 2 has more cells"),
        ("a.csv", "id,sentence\nvideo1,a cat", "no header with the column video_id"),
        ("a.csv", "video_id,sentence\n../up,a cat", "no safe file name"),
        ("a.json", '{"videos": [{"id": 1}], "sentences": []}', "videos.0.video_id"),
    ],
)
def test_a_faulty_file_is_refused_with_its_cause(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(narravid.NarravidError, match=message):
        narravid.import_(tmp_path / "corpus", "msrvtt", tmp_path / name)


def test_the_real_files(real_data, tmp_path):
    status = narravid.import_(tmp_path, "msrvtt", real_data / "msrvtt" / "videodatainfo.json")
    assert (status.clips, status.splits) == (20_000, {"train": 700, "test": 300})
