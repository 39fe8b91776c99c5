"""A build does what is new or changed, and nothing else."""

import json
import os
import shutil

import pytest
from support import NARRATION, clips_of, contents, videos_of, work_done, write_srt
from synthetic import write_video

import narravid


@pytest.fixture(scope="module")
def first_build(tmp_path_factory):
    return tmp_path_factory.mktemp("first build")


@pytest.fixture
def corpus(tmp_path, videos, quick, capsys, first_build):
    """`videos`, built. That is done once, and every test gets a copy of both."""
    if not (first_build / "corpus").exists():
        shutil.copytree(videos, first_build / "videos")
        narravid.build(first_build / "videos", first_build / "corpus", **quick)
        stages = "Opening Subtitles Sentences Features Index Visibility Duplicates"
        assert work_done(capsys) == dict.fromkeys(stages.split(), 3)
    shutil.copytree(first_build, tmp_path, dirs_exist_ok=True)
    narravid.relocate(tmp_path / "corpus", first_build / "videos", videos)
    return tmp_path / "corpus"


def files_in(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*") if path.is_file()}


def test_a_second_build_does_nothing(corpus, videos, quick, capsys):
    before = files_in(corpus / "tables"), files_in(videos)
    status = narravid.build(videos, corpus, skip=quick["skip"])
    assert work_done(capsys) == {}
    assert (files_in(corpus / "tables"), files_in(videos)) == before
    assert (status.videos, status.clips, status.hours * 3600) == (3, 3, pytest.approx(15))


def test_a_new_video_changes_no_other(corpus, videos, quick, capsys):
    before = contents(corpus)
    write_video(videos / "a" / "BREAD.mp4")
    narravid.build(videos, corpus, **quick)
    assert set(work_done(capsys).values()) == {1}
    after = contents(corpus)
    assert after.pop("BREAD-2")[2] == []
    assert after == before


def test_changed_subtitles_leave_the_features(corpus, videos, quick, capsys):
    write_srt(videos / "bread.srt", [(1, 2, "Bake the loaf.")])
    narravid.build([], corpus, **quick)
    assert work_done(capsys) == {"Subtitles": 1, "Sentences": 1, "Index": 1, "Visibility": 1}
    assert clips_of(corpus, "bread") == [(1, 2, "Bake the loaf.")]
    assert narravid.search(corpus, "dough", by="speech") == []


def test_deleted_subtitles_take_their_clips_along(corpus, videos, quick):
    (videos / "bread.srt").unlink()
    assert narravid.build(videos, corpus, **quick).clips == 2


def test_a_touched_video_is_only_opened_again(corpus, videos, quick, capsys):
    os.utime(videos / "bread.mp4", (1, 1))
    narravid.build(videos, corpus, **quick)
    assert work_done(capsys) == {"Opening": 1}


def test_a_changed_video_keeps_no_old_features_even_if_they_are_skipped(corpus, videos, quick):
    write_video(videos / "bread.mp4", 9)
    narravid.build(videos, corpus, skip="speech,qa,features")
    assert contents(corpus)["bread"][3] is None
    narravid.build(videos, corpus, **quick)
    with narravid.Corpus.open(corpus) as opened:
        assert opened.features("bread").shape == (9, 32)


def test_a_setting_redoes_its_own_stages_and_is_remembered(corpus, quick, capsys):
    narravid.build([], corpus, **quick, max_clip_seconds=1)
    assert work_done(capsys) == {"Sentences": 3, "Index": 3, "Visibility": 3}
    assert narravid.build([], corpus, **quick).clips == 6
    assert work_done(capsys) == {}


def test_each_encoder_has_its_own_stream(corpus, quick, tiny_model, capsys):
    first = contents(corpus)
    narravid.build([], corpus, skip=quick["skip"], encoder=tiny_model("clip"))
    assert work_done(capsys) == {"Features": 3, "Index": 3, "Visibility": 3, "Duplicates": 3}
    with narravid.Corpus.open(corpus) as opened:
        assert {rows.shape[1] for _, rows in opened.all_features()} == {24}
    assert narravid.search(corpus, "a", model=quick["encoder"]) != narravid.search(corpus, "a")
    narravid.build([], corpus, **quick)
    assert work_done(capsys) == {}
    assert contents(corpus) == first


def test_an_unusable_model_leaves_the_corpus_as_it_was(corpus, quick, tiny_model):
    before = narravid.status(corpus)
    with pytest.raises(narravid.ModelError, match="punctuator as encoder: it is not a CLIP-like"):
        narravid.build([], corpus, skip=quick["skip"], encoder=tiny_model("punctuator"))
    assert narravid.status(corpus) == before


def test_moved_and_renamed_videos_are_recognised(corpus, videos, quick, capsys):
    before = contents(corpus)
    moved = shutil.move(videos, videos.with_name("elsewhere"))
    for suffix in (".mp4", ".srt"):
        (moved / f"tyre{suffix}").rename(moved / f"wheel{suffix}")
    copy = shutil.copytree(corpus, corpus.with_name("copy"))
    narravid.build(moved, copy, **quick)
    assert work_done(capsys) == {"Subtitles": 1}
    assert contents(copy) == before
    assert videos_of(copy)["tyre"].path == moved / "wheel.mp4"


def test_relocate_points_at_a_copy(corpus, videos, quick, capsys):
    copy = shutil.copytree(videos, videos.with_name("copy"))
    assert sorted(narravid.relocate(corpus, videos, copy)) == list(NARRATION)
    assert narravid.build(copy, corpus, **quick).videos == 3
    assert work_done(capsys) == {}


def test_a_missing_video_keeps_its_records_until_it_is_back(corpus, videos, quick):
    before = contents(corpus)
    away = shutil.move(videos, videos.with_name("unplugged"))
    assert narravid.build([], corpus, **quick).by_status["ok"] == 3
    assert narravid.build([], corpus, **quick, language="en").by_status["failed"] == 3
    assert len(clips_of(corpus)) == 3
    shutil.move(away, videos)
    narravid.build([], corpus, **quick)
    assert contents(corpus) == before


def test_relative_and_linked_paths_are_the_same_videos(corpus, videos, quick, monkeypatch, capsys):
    (videos.parent / "link").symlink_to(videos)
    monkeypatch.chdir(videos)
    narravid.build([".", "bread.mp4", "../link"], "../corpus", **quick)
    assert work_done(capsys) == {}
    (videos.parent / "alias.mp4").symlink_to(videos / "bread.mp4")
    assert narravid.build("../alias.mp4", "../corpus", **quick).videos == 3
    assert videos_of(corpus)["bread"].path == videos / "bread.mp4"


def test_a_corpus_named_through_a_link_and_dots_is_in_one_place(videos, tmp_path):
    (tmp_path / "a" / "b").mkdir(parents=True)
    (tmp_path / "link").symlink_to(tmp_path / "a" / "b")
    narravid.build(videos, tmp_path / "link" / ".." / "corpus", skip="speech,features,qa")
    assert narravid.status(tmp_path / "a" / "corpus").clips == 3


def test_videos_that_swap_names_keep_their_ids(corpus, videos, quick, capsys):
    before = contents(corpus)
    for old, new in [("bread", "spare"), ("tyre", "bread"), ("spare", "tyre")]:
        for suffix in (".mp4", ".srt"):
            (videos / f"{old}{suffix}").rename(videos / f"{new}{suffix}")
    narravid.build(videos, corpus, **quick)
    assert work_done(capsys) == {"Subtitles": 2}
    assert contents(corpus) == before


def test_another_video_under_a_known_name_is_told_by_its_info_file(videos, tmp_path):
    for id, seconds in [("first", 2), ("second", 8)]:
        write_video(videos / "bread.mp4", seconds)
        (videos / "bread.info.json").write_text(json.dumps({"id": id}))
        narravid.build(videos, tmp_path / "corpus", skip="speech,features,qa")
    held = videos_of(tmp_path / "corpus")
    assert (held["first"].path, held["first"].duration, held["second"].duration) == (None, 2, 8)


def test_exported_subtitles_beside_the_videos_are_not_input(corpus, videos, quick):
    narravid.export(corpus, "subtitles", videos)
    write_srt(videos / "bread.srt", [(1, 2, "Bake the loaf.")])
    narravid.build(videos, corpus, **quick)
    assert clips_of(corpus, "bread") == [(1, 2, "Bake the loaf.")]


def test_a_cut_off_subtitle_file_gives_way_to_the_next(videos, tmp_path):
    whole = (videos / "tyre.srt").read_text().encode("utf-16")
    (videos / "bread.en.srt").write_bytes(whole[:-1])
    status = narravid.build(videos, tmp_path / "corpus", skip="speech,features,qa")
    assert status.warnings[0].cause.startswith("damaged: bread.en.srt")
    assert clips_of(tmp_path / "corpus", "bread")[0][2] == NARRATION["bread"]


def test_subtitles_left_out_for_their_language_are_reported(videos, tmp_path):
    (videos / "bread.srt").rename(videos / "bread.de.srt")
    status = narravid.build(videos, tmp_path / "corpus", skip="speech,features,qa", language="en")
    assert [(video.id, video.problems[0].cause) for video in status.warnings] == [
        ("bread", "unsupported_language")
    ]


def test_remove_forgets_a_video_and_leaves_its_file(corpus, videos):
    assert narravid.remove(corpus, ["bread.mp4", videos / "tyre.mp4"]) == ["bread", "tyre"]
    assert list(contents(corpus)) == ["paint"]
    assert {hit.video_id for hit in narravid.search(corpus, "dough wheel")} == {"paint"}
    assert (videos / "bread.mp4").exists()
    with pytest.raises(narravid.UsageError, match="no video 'bread'"):
        narravid.remove(corpus, ["paint", "bread"])
    assert narravid.remove(corpus, "paint") == ["paint"]
    assert narravid.search(corpus, "paint") == []


def test_a_permanent_failure_waits_for_a_change_or_a_request(corpus, videos, quick, capsys):
    (videos / "bad.mp4").write_text("<html>404</html>")
    (failure,) = narravid.build(videos, corpus, **quick).failures
    assert failure.cause.startswith("not_media")
    assert work_done(capsys) == {"Opening": 1}
    assert narravid.build(videos, corpus, **quick).failures == [failure]
    assert work_done(capsys) == {}
    narravid.build(videos, corpus, **quick, retry_failed=True)
    assert work_done(capsys) == {"Opening": 1}
    write_video(videos / "bad.mp4")
    assert narravid.build(videos, corpus, **quick).by_status["ok"] == 4


def test_a_corpus_and_its_exports_inside_the_source_are_not_input(videos, quick, caplog):
    narravid.build(videos, videos / "corpus", **quick)
    narravid.export(videos / "corpus", "subtitles", videos / "out")
    write_video(videos / "corpus" / "stray.mp4")
    assert narravid.build(videos, videos / "corpus", **quick).videos == 3
    assert "Ignored" not in caplog.text


def test_a_folder_of_other_files_does_not_become_a_corpus(videos, quick):
    before = files_in(videos)
    with pytest.raises(narravid.CorpusError, match="holds other files"):
        narravid.build(videos, videos, **quick)
    assert files_in(videos) == before


def test_an_info_file_cannot_make_an_id_that_is_a_path(videos, tmp_path, quick):
    info = {"id": "../it's", "title": "Bread", "view_count": 12}
    (videos / "bread.info.json").write_text(json.dumps(info))
    narravid.build(videos, tmp_path / "corpus", **quick)
    video = videos_of(tmp_path / "corpus")["_._it's"]
    assert (video.title, video.views) == ("Bread", 12)
    assert narravid.search(tmp_path / "corpus", "dough")[0].video_id == "_._it's"


def test_lines_can_be_the_clips(videos, tmp_path):
    lines = [(0, 2.5, "Fold the dough. Then"), (2, 9, "rest it.")]
    write_srt(videos / "bread.srt", lines)
    narravid.build(videos, tmp_path / "corpus", skip="speech,features,qa", preset="paper")
    assert clips_of(tmp_path / "corpus", "bread") == [lines[0], (2, 4, "rest it.")]


def test_any_token_classifier_can_punctuate(videos, tmp_path, tiny_model):
    write_srt(videos / "bread.srt", [(0, 3, "mix and stop knead and stop bake")])
    punctuator = tiny_model("punctuator")
    narravid.build(videos, tmp_path / "corpus", skip="speech,features,qa", punctuator=punctuator)
    texts = [text for _, _, text in clips_of(tmp_path / "corpus", "bread")]
    assert texts == ["Mix and stop.", "Knead and stop.", "Bake."]


def test_another_language_keeps_its_clips_and_says_why_it_has_no_triplets(tmp_path):
    write_video(tmp_path / "in" / "a.mp4")
    write_srt(tmp_path / "in" / "a.srt", [(0, 2, "Nimm den großen Löffel und rühre die Soße um.")])
    status = narravid.build(tmp_path / "in", tmp_path / "corpus", skip="speech,features")
    assert (status.clips, status.triplets, status.languages) == (1, 0, {"de": 1})
    assert status.warnings[0].cause.startswith("unsupported_language")
