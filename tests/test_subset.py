"""`subset` on local folders and against a loopback site, and `rebase`."""

import json
import shutil
from collections import Counter
from pathlib import Path

import pytest
from synthetic import write_video
from video_site import BOT_CHECK, VideoSite, video_id

import narravid
from narravid.cli import main
from narravid.sources.named import Named
from narravid.subsets import preparing
from narravid.subsets.crops import upsampled_share
from narravid.subsets.drawing import Draw
from narravid.subsets.settings import Target

pytestmark = pytest.mark.xdist_group("subset")

SMALL = {"crop": 32, "max_short_side": 50, "clip_frames": 4, "stride": 3, "progress": False}


def names_in(folder):
    return [
        Path(line[:-2].strip('"')).stem for line in (folder / "index.csv").read_text().splitlines()
    ]


def stamps(folder):
    return {path.name: path.stat().st_mtime_ns for path in (folder / "videos").iterdir()}


def drawn(ids, seed=0):
    return [candidate.id for candidate in Draw(Named([], [], list(ids)), seed)]


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    write_video(folder / "large.mp4", 1, size=(128, 72), fps=25)
    write_video(folder / 'tall "one".mkv', 2, size=(80, 128))
    write_video(folder / "ready.mp4", 1, fps=30)
    write_video(folder / "modest.mp4", 3, size=(64, 36))
    write_video(folder / "tiny.mp4", 1, size=(32, 24))
    write_video(folder / "brief.mp4", 0.3)
    (folder / "empty.mp4").touch()
    return folder


@pytest.fixture(scope="module")
def whole(library, tmp_path_factory):
    folder = tmp_path_factory.mktemp("subsets") / "my subset"
    return folder, narravid.subset(library, folder, fraction=1, workers=2, **SMALL)


@pytest.fixture
def copy(whole, tmp_path):
    return Path(shutil.copytree(whole[0], tmp_path / "copy"))


def test_the_draw_is_uniform_and_ignores_order_and_company():
    ids = [video_id(n) for n in range(20)]
    assert drawn(ids) == drawn(ids[::-1] * 2) != drawn(ids, seed=1)
    assert drawn(ids[:10]) == [id for id in drawn(ids) if id in ids[:10]]
    firsts = Counter(drawn(ids, seed)[0] for seed in range(2000))
    assert sum((firsts[id] - 100) ** 2 / 100 for id in ids) < 43.8  # chi-squared at p = 0.001


def test_vjepa_reads_the_subset_from_any_folder(whole, tmp_path, monkeypatch):
    decord, pandas = pytest.importorskip("decord"), pytest.importorskip("pandas")
    monkeypatch.chdir(tmp_path)
    table = pandas.read_csv(whole[0] / "index.csv", header=None, delimiter=" ")
    assert list(table.values[:, 1]) == [0] * 4
    shapes = {}
    for path in table.values[:, 0]:
        reader = decord.VideoReader(path, num_threads=1, ctx=decord.cpu(0))
        assert reader.get_avg_fps() == pytest.approx(30)
        shapes[Path(path).stem] = (len(reader), *reader.get_batch([0, 3, 6, 9]).shape[1:3])
    assert shapes == {
        "large": (30, 50, 88),
        "tall _one_": (60, 80, 50),
        "ready": (30, 48, 64),
        "modest": (90, 36, 64),
    }


def test_the_card_tells_what_is_held_and_what_was_lost(whole, library):
    folder, card = whole
    assert (card.videos, card.drawn, card.copied, card.is_complete) == (4, 7, 1, False)
    assert (folder / "videos/ready.mp4").read_bytes() == (library / "ready.mp4").read_bytes()
    assert card.hours * 3600 == pytest.approx(7)
    assert (card.seconds.median, card.short_side.least) == (1.5, 36)
    assert card.bytes == sum(path.stat().st_size for path in (folder / "videos").iterdir())
    assert {loss.id: (loss.kind, loss.cause) for loss in card.losses} == {
        "tiny": ("filtered", "too_small"),
        "brief": ("filtered", "too_short"),
        "empty": ("failed", "empty_file"),
    }
    assert (card.clip_seconds, card.clip_fps, card.true_clip_fps) == (0.4, 10, 7.5)
    shares = [upsampled_share(*size, 32) for size in [(88, 50), (50, 80), (64, 48), (64, 36)]]
    assert card.upsampled_share == pytest.approx(sum(shares) / 4) != shares[0]
    assert json.loads((folder / "card.json").read_text())["hours"] == card.hours
    assert "stay with their uploaders" in (folder / "README.md").read_text()
    sampled = (folder / "sampled.txt").read_text().splitlines()
    assert sampled == drawn(sampled)


def test_a_smaller_subset_is_a_prefix_whatever_the_workers(whole, library, tmp_path):
    order = names_in(whole[0])
    card = narravid.subset(library, tmp_path / "count", count=2, workers=1, **SMALL)
    assert (names_in(tmp_path / "count"), card.is_complete) == (order[:2], True)
    narravid.subset(library, tmp_path / "hours", hours=0.5 / 3600, workers=2, **SMALL)
    assert names_in(tmp_path / "hours") == order[:1]
    assert list(stamps(tmp_path / "hours")) == [f"{order[0]}.mp4"]


def test_a_conforming_file_that_is_too_large_is_transcoded(tmp_path, monkeypatch):
    source = write_video(tmp_path / "lossless.mp4", 1, fps=30, codec_options={"crf": "1"})
    target = Target(crop=32, clip_frames=2)
    assert preparing.prepare(source, tmp_path, target)[0].is_copy
    monkeypatch.setattr(preparing, "_MAX_BYTES", source.stat().st_size - 1)
    prepared, _ = preparing.prepare(source, tmp_path, target)
    assert (prepared.is_copy, prepared.shortfall(target)) == (False, None)


def test_a_second_run_redoes_only_what_is_missing_or_changed(copy, library):
    (copy / "videos/large.mp4").write_bytes(b"cut short")
    before = stamps(copy)
    narravid.subset(library, copy, fraction=1, min_short_side=20, workers=1, **SMALL)
    redone = {name for name, time in stamps(copy).items() if before.get(name) != time}
    assert redone == {"large.mp4", "tiny.mp4"}
    assert narravid.subset(library, copy, count=1, **SMALL).videos == 1
    assert len(stamps(copy)) == 5


def test_rebase_follows_a_move_and_keeps_labels(copy):
    index = copy / "index.csv"
    index.write_text(index.read_text().replace(" 0\n", " 7\n"))
    paths = narravid.rebase(copy)
    assert sorted(paths) == sorted((copy / "videos").iterdir())
    assert f"{copy}/videos/large.mp4 7\n" in index.read_text()
    paths[0].unlink()
    with pytest.raises(narravid.NarravidError, match="1 of the 4 videos are missing"):
        narravid.rebase(copy)


def test_files_that_it_did_not_write_are_safe(copy, library):
    (copy / "README.md").write_text("My notes")
    with pytest.raises(narravid.NarravidError, match=r"README\.md is not a file that narravid"):
        narravid.subset(library, copy, count=1, **SMALL)
    with pytest.raises(narravid.NarravidError, match="holds other files"):
        narravid.subset(library, library, count=1, **SMALL)


def test_sampled_txt_and_a_folder_name_each_video_once(copy, library):
    (listed := copy.parent / "sampled.txt").write_text("ready\nlarge\n")
    with VideoSite() as site:
        card = narravid.subset([listed, library], copy, fraction=1, **SMALL, **site.options)
    assert (card.named, card.videos, site.asked) == (7, 4, [])


def test_a_subset_inside_its_source_is_not_input(copy, library):
    shutil.copy2(library / "ready.mp4", copy.parent)
    assert narravid.subset(copy.parent, copy, count=1, **SMALL).named == 1


@pytest.mark.parametrize(
    ("preset", "limits"),
    [
        ("default", (96, 224, 360)),
        ("vjepa", (64, 224, 360)),
        ("vjepa2", (112, 256, 408)),
        ("vjepa2-cooldown", (448, 384, 616)),
    ],
)
def test_presets_derive_their_limits(copy, library, capsys, preset, limits):
    with pytest.raises(SystemExit) as exit:
        main(
            [
                "subset",
                f"{library}/empty.mp4",
                "-o",
                str(copy),
                "--count=1",
                "--preset",
                preset,
                "--json",
            ]
        )
    settings = json.loads(capsys.readouterr().out)["settings"]
    assert (
        settings["min_frames"],
        settings["min_short_side"],
        settings["max_short_side"],
    ) == limits
    assert exit.value.code == 1


@pytest.mark.parametrize(
    "settings", [{}, {"count": 1, "hours": 1}, {"fraction": 2}, {"count": 1, "min_short_side": 400}]
)
def test_a_wrong_goal_is_refused(library, tmp_path, settings):
    with pytest.raises(narravid.UsageError):
        narravid.subset(library, tmp_path / "out", **settings)
    assert not any(tmp_path.iterdir())


def test_a_blocked_run_marks_nothing_dead_and_resumes_to_the_same_subset(library, tmp_path):
    ids = [video_id(n) for n in range(200)]
    dead = set(ids[::20] + ids[1::20] + ids[2::20])
    (listed := tmp_path / "ids.txt").write_text("\n".join(ids))
    with VideoSite() as site:
        for id in set(ids) - dead:
            site.add(id, (library / "ready.mp4").read_bytes())

        def cut(name):
            return narravid.subset(
                listed, tmp_path / name, count=165, workers=1, **SMALL, **site.options
            )

        unblocked = cut("unblocked")
        site.asked.clear()
        # The hardest block to tell: it answers just as for a dead video.
        site.block, site.block_after = 404, 79
        blocked = cut("blocked")
        asked_once_blocked = site.asked[site.asked.index(drawn(ids)[79]) :]
        site.block = BOT_CHECK
        still_blocked = cut("blocked")
        site.block = None
        site.asked.clear()
        resumed = cut("blocked")

    assert len(asked_once_blocked) <= 8
    for card in (blocked, still_blocked):
        assert {loss.id for loss in card.losses if loss.kind == "dead"} <= dead
        assert card.videos == len(set(drawn(ids)[:79]) - dead)
        assert (card.is_complete, card.videos + card.lost["blocked"]) == (False, 165)
    assert not set(site.asked) & set(drawn(ids)[:70])
    assert resumed == unblocked
    assert (resumed.is_complete, resumed.link_rot) == (True, resumed.lost["dead"] / resumed.drawn)
    expected = [id for id in drawn(ids) if id not in dead][:165]
    assert names_in(tmp_path / "blocked") == names_in(tmp_path / "unblocked") == expected
    assert stamps(tmp_path / "blocked").keys() == {f"{id}.mp4" for id in expected}
