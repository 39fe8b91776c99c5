"""Copies, overlap with a benchmark, splits and the collection filters."""

import json

import numpy as np
import pytest
from support import run, videos_of

import narravid


def footage(seed, seconds=40, look=0):
    """Rows that wander around the look of a series, so that its videos resemble each other."""
    steps = np.random.default_rng(seed).normal(size=(seconds, 64))
    return (
        3 * np.random.default_rng(1000 + look).normal(size=64) + steps + np.roll(steps, 1, axis=0)
    )


def altered(rows):
    random = np.random.default_rng(len(rows))
    return rows + 0.6 * random.normal(size=64) + 0.5 * random.normal(size=rows.shape)


def corpus_of(folder, **videos):
    (folder / "rows").mkdir(parents=True)
    for name, rows in videos.items():
        np.save(folder / "rows" / f"{name}.npy", rows)
    narravid.import_(folder / "corpus", "features", folder / "rows", encoder="made-up", rate=1)
    return folder / "corpus"


def build(corpus, **settings):
    return narravid.build([], corpus, skip="speech,qa", **settings)


@pytest.fixture
def corpus(tmp_path):
    intro = footage(9, 10, look=9)
    return corpus_of(
        tmp_path,
        a=footage(0),
        a_marked=altered(footage(0)),
        a_trimmed=altered(footage(0)[12:30]),
        same_series=footage(1),
        intro_one=np.concatenate([intro, footage(2)]),
        intro_two=np.concatenate([intro, footage(3)]),
    )


def test_copies_are_found_and_lookalikes_are_not(corpus):
    expected = [["a", "a_marked", "a_trimmed"]]
    assert json.loads(run("duplicates", corpus, "--json").stdout) == expected
    assert narravid.status(corpus).duplicates == 2
    narravid.remove(corpus, ["a", "a_trimmed"])
    assert narravid.duplicates(corpus) == []


def test_two_pairs_of_copies_are_one_group_although_no_moment_is_near_a_probe(tmp_path):
    # The picture changes every second, and each probe straddles two moments.
    rows, noise = np.random.default_rng(0).normal(size=(2, 25, 256))
    corpus = corpus_of(tmp_path, a=rows, b=rows, c=rows + 0.45 * noise, d=rows + 0.45 * noise)
    assert narravid.duplicates(corpus) == [["a", "b", "c", "d"]]


def test_splits_follow_the_seed_and_never_part_copies(corpus):
    draws = []
    for seed in (0, 1, 2, 3, 0):
        build(corpus, split_seed=seed, val_share=0.33, test_share=0.33)
        draws.append({id: video.split for id, video in videos_of(corpus).items()})
        assert draws[-1]["a"] == draws[-1]["a_marked"] == draws[-1]["a_trimmed"]
    assert draws[0] == draws[4] != draws[1]


def test_splits_have_their_shares(tmp_path):
    corpus = corpus_of(tmp_path / "many", **{f"v{n}": footage(n, 1, n) for n in range(200)})
    assert narravid.status(corpus).splits == pytest.approx(
        {"train": 160, "val": 20, "test": 20}, abs=10
    )
    narravid.export(corpus, "jsonl", tmp_path / "out", split="val")
    rows = (tmp_path / "out" / "videos.jsonl").read_text().splitlines()
    assert {json.loads(row)["split"] for row in rows} == {"val"}


def test_overlap_is_found_by_id_and_by_content_and_left_out(tmp_path):
    own = corpus_of(
        tmp_path / "own",
        **{"Bread [aB3_x-9QkLm]": footage(0), "copied": footage(1), "lesson_1024": footage(2)},
    )
    benchmark = corpus_of(
        tmp_path / "benchmark",
        **{"aB3_x-9QkLm": footage(5), "clip": altered(footage(1)[5:17]), "lesson_1024": footage(6)},
    )
    groups = narravid.duplicates(own, against=benchmark)
    assert groups == [["Bread [aB3_x-9QkLm]", "aB3_x-9QkLm"], ["copied", "clip"]]
    assert build(own).excluded == {"benchmark_overlap": 2}
    assert [file.stem for file in narravid.export(own, "npy", tmp_path / "out")] == ["lesson_1024"]
    assert len(narravid.export(own, "npy", tmp_path / "out", with_excluded=True)) == 3
    with pytest.raises(narravid.UsageError, match=f"the marks are {benchmark}"):
        narravid.duplicates(own, unmark=own)
    assert narravid.duplicates(own, unmark=benchmark) == [["Bread [aB3_x-9QkLm]", "copied"]]
    assert narravid.status(own).excluded == {}


def test_a_copy_of_an_overlapping_video_is_left_out_too(tmp_path):
    own = corpus_of(tmp_path / "own", aB3_x9QkLmA=footage(0), reupload=altered(footage(0)))
    for name, id in [("named", "aB3_x9QkLmA"), ("nameless", "video1")]:
        (tmp_path / "list.csv").write_text(f"video_id\n{id}\n")
        narravid.import_(tmp_path / name, "msrvtt", tmp_path / "list.csv")
    with pytest.raises(narravid.CorpusError, match="nothing to compare"):
        narravid.duplicates(own, against=tmp_path / "nameless")
    narravid.duplicates(own, against=tmp_path / "named")
    assert narravid.status(own).excluded == {"benchmark_overlap": 2}


def test_collection_filters_are_off_until_asked_for_and_keep_the_boundary(videos, tmp_path):
    for name, views in [("bread", 99), ("paint", 100)]:
        (videos / f"{name}.info.json").write_text(json.dumps({"view_count": views}))

    def excluded(**filters):
        narravid.build(videos, tmp_path / "corpus", skip="speech,features,qa", **filters)
        return [video.excluded for video in videos_of(tmp_path / "corpus").values()]

    assert excluded() == [None, None, None]
    assert excluded(min_views=100, min_words=6, max_video_seconds=5) == [
        "few_views",
        None,
        "too_long",
    ]
    assert excluded(min_words=7) == ["few_views", "few_words", "few_words"]
