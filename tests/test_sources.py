import json
import os
import unicodedata
from pathlib import Path

import pytest
from conftest import AWKWARD, AWKWARD_CASES

from narravid.errors import InputError, UsageError
from narravid.sources import VideoInfo, find_videos, rank_subtitles, read_info


def scan(*sources):
    return find_videos(sources, exclude=lambda folder: folder.name == "corpus")


def touch(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(b"\0")


def subtitles_by_video(found):
    return {v.path.name: [Path(sidecar.path).name for sidecar in v.subtitles] for v in found.videos}


def causes(found):
    return {path.name: problem.cause for path, problem in found.ignored}


@pytest.fixture(scope="module")
def awkward():
    return scan(AWKWARD)


@pytest.mark.parametrize("name", AWKWARD_CASES)
def test_awkward_files(awkward, name):
    case = AWKWARD_CASES[name]
    path = AWKWARD.resolve() / case["file"]
    video = {video.path: video for video in awkward.videos}.get(path)
    if case["outcome"] == "ignore":
        problem = dict(awkward.ignored).get(path)
        is_silent = case["cause"] in ("system_file", "not_media")
        assert video is None
        assert (problem and problem.cause) == (None if is_silent else case["cause"])
        return
    files = [Path(sidecar.path) for sidecar in video.subtitles]
    ranked = [file for file, _ in rank_subtitles(path, files, wanted=None, spoken=None)]
    expected = [AWKWARD.resolve() / case["subtitle_file"]] if "subtitle_file" in case else []
    assert ranked[:1] == expected
    assert len(files) == len(expected) + len(case.get("other_subtitles", []))


def test_each_video_gets_only_its_own_sidecars(tmp_path):
    own = ["a.en-orig.json3", "a.en.forced.srt", "a.json", "a.mp4.srt", "a.mp4.words.json", "a.srt"]
    touch(tmp_path, "a.mp4", "a.b.mp4", "a.de.mp4", "a.b.en.vtt", "a.de.srt", *own)
    touch(tmp_path, "a.info.json", "a.live_chat.json", "a.5.en.vtt", "a.old.srt", "a.jpg")
    touch(tmp_path, "B.MOV", "B.MOV.srt")
    found = scan(tmp_path)
    assert subtitles_by_video(found) == {
        "B.MOV": ["B.MOV.srt"],
        "a.b.mp4": ["a.b.en.vtt"],
        "a.de.mp4": ["a.de.srt"],
        "a.mp4": own,
    }
    assert [Path(video.info.path).name for video in found.videos if video.info] == ["a.info.json"]
    assert causes(found) == {"a.5.en.vtt": "no_video", "a.old.srt": "no_video"}
    assert scan(tmp_path / "a.mp4").videos == found.videos[-1:]


def test_accents_match_however_they_are_stored(tmp_path):
    touch(tmp_path, unicodedata.normalize("NFD", "crème.mp4"), "crème.en.srt")
    assert len(scan(tmp_path).videos[0].subtitles) == 1


def test_what_is_not_input_is_skipped(tmp_path):
    touch(tmp_path, "a.mp4", "a.f137.mp4", "a.f251-drc.webm", "a.temp.mp4", "alone.f137.mp4")
    touch(tmp_path, ".Trash/b.mp4", "@eaDir/c.mp4", "corpus/d.mp4", "deep/er/e.ts")
    (tmp_path / "index.ts").write_text("Get.ready();")
    found = scan(tmp_path)
    assert list(subtitles_by_video(found)) == ["a.mp4", "alone.f137.mp4", "e.ts"]
    leftovers = ["a.f137.mp4", "a.f251-drc.webm", "a.temp.mp4"]
    assert causes(found) == dict.fromkeys(leftovers, "unfinished_download")


def test_a_named_file_is_taken_whatever_its_extension(tmp_path):
    touch(tmp_path, "talk.bin", "talk.srt", "gone.srt")
    found = scan(tmp_path / "talk.bin")
    assert (subtitles_by_video(found), found.ignored) == ({"talk.bin": ["talk.srt"]}, [])


def test_a_missing_source_is_wrong_usage(tmp_path):
    with pytest.raises(UsageError, match="nowhere"):
        scan(tmp_path / "nowhere")


def test_bare_relative_and_linked_paths_agree(tmp_path, monkeypatch):
    real = tmp_path / "real"
    touch(real, "a.mp4", "a.srt")
    (tmp_path / "link").symlink_to(real)
    (real / "loop").symlink_to(real)
    (real / "0.mp4").symlink_to("a.mp4")
    monkeypatch.chdir(real)
    expected = scan(real)
    assert subtitles_by_video(expected) == {"a.mp4": ["a.srt"]}
    for source in (".", "a.mp4", "../real/a.mp4", "../link", "../link/a.mp4"):
        assert scan(Path(source)) == scan(Path(source), real) == expected


def test_a_linked_video_falls_back_on_its_targets_sidecars(tmp_path):
    touch(tmp_path, "store/x.mp4", "store/x.de.srt", "store/y.mp4", "store/y.srt", "set/b.vtt")
    (tmp_path / "set/a.mp4").symlink_to("../store/x.mp4")
    (tmp_path / "set/b.mp4").symlink_to("../store/y.mp4")
    found = scan(tmp_path / "set")
    assert subtitles_by_video(found) == {"a.mp4": ["x.de.srt"], "b.mp4": ["b.vtt"]}
    file = Path(found.videos[0].subtitles[0].path)
    assert rank_subtitles(found.videos[0].path, [file], wanted=None, spoken=None) == [(file, "de")]


def test_broken_links_and_pipes_are_reported(tmp_path):
    (tmp_path / "gone.mp4").symlink_to("nothing")
    (tmp_path / "self.mp4").symlink_to("self.mp4")
    os.mkfifo(tmp_path / "pipe.ts")
    found = scan(tmp_path)
    assert found.videos == []
    assert causes(found) == {
        "gone.mp4": "unreadable",
        "pipe.ts": "not_media",
        "self.mp4": "unreadable",
    }


def test_a_name_that_is_not_utf8_is_reported(tmp_path):
    name = os.fsdecode(b"cr\xe8me.mp4")
    try:
        touch(tmp_path, name)
    except OSError:
        pytest.skip("this file system refuses such names")
    found = scan(tmp_path)
    assert (found.videos, causes(found)) == ([], {name: "unreadable"})


def test_an_unreadable_folder_is_reported(tmp_path, monkeypatch):
    def refuse(folder):
        raise PermissionError(13, "Permission denied")

    with monkeypatch.context() as patch:
        patch.setattr(os, "scandir", refuse)
        assert causes(scan(tmp_path)) == {tmp_path.name: "unreadable"}


def test_a_folder_is_listed_once(tmp_path, monkeypatch):
    names = [f"{index}.mp4" for index in range(20)]
    touch(tmp_path, *names)
    listed, scandir = [], os.scandir
    monkeypatch.setattr(os, "scandir", lambda folder: listed.append(folder) or scandir(folder))
    assert len(scan(tmp_path, *(tmp_path / name for name in names)).videos) == 20
    assert len(listed) == 1


@pytest.mark.parametrize(
    ("wanted", "spoken", "best_first", "left_out"),
    [
        (None, None, "en.json3 en-US.srt en-orig.json3 srt de.vtt", "en.forced.srt"),
        (None, "de", "de.vtt en.vtt srt fr.vtt", ""),
        (None, "en", "de.vtt de-orig.vtt en.vtt", ""),
        (None, "fr", "fr-orig.vtt en-orig.vtt de-orig.vtt", ""),
        ("de", "en", "ger.srt mp4.words.json srt", "en.vtt en-orig.vtt"),
    ],
)
def test_subtitles_are_ranked(wanted, spoken, best_first, left_out):
    files = [Path(f"a.it.{tail}") for tail in sorted(f"{best_first} {left_out}".split())]
    ranked = rank_subtitles(Path("a.it.mp4"), files, wanted=wanted, spoken=spoken)
    assert [file.name.removeprefix("a.it.") for file, _ in ranked] == best_first.split()


def test_info_keeps_only_usable_values(tmp_path):
    path = tmp_path / "a.info.json"
    path.write_text(json.dumps({"id": 7, "title": "Hi\ud83d", "view_count": True, "language": []}))
    assert read_info(path) == VideoInfo(title="Hi")
    for content in ("", "[]", "{"):
        path.write_text(content)
        with pytest.raises(InputError):
            read_info(path)


def test_real_info(real_data):
    info = read_info(real_data / "subtitles" / "youtube.info.json")
    assert info == VideoInfo("JjQDik3yNhA", "Example", 263388, "en")
