"""A long video's rows go through files and are worked on in pieces, to the same effect."""

import shutil
import tracemalloc

import numpy as np
import pytest
from support import contents, write_srt
from synthetic import write_video

import narravid
from narravid.corpus import tables
from narravid.curation.footage import is_same_footage
from narravid.curation.visibility import Footage
from narravid.curation.yardsticks import Yardsticks
from narravid.records import FeatureBlock
from narravid.runner import run
from narravid.runner.spool import RowFile
from narravid.vectors import unit

HOUR = 3600


def rows_of(seconds, seed=0):
    return unit(np.random.default_rng(seed).normal(size=(seconds, 768))).astype(np.float16)


def peak_bytes(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_records_are_the_same_through_files_as_through_memory(tmp_path, quick, monkeypatch):
    folder = tmp_path / "videos"
    for name, seconds in [("spoken", 200), ("mute", 40)]:
        write_video(folder / f"{name}.mp4", seconds, fps=1)
    write_srt(folder / "spoken.en.srt", [(n, n + 3, f"Stop {n}.") for n in range(0, 190, 5)])
    narravid.build(folder, tmp_path / "memory", **quick, workers=1)
    expected = contents(tmp_path / "memory")

    monkeypatch.setattr(run, "LONG_VIDEO_SECONDS", 10)
    monkeypatch.setattr(tables, "_BYTES_SORTED_AT_ONCE", 1)
    narravid.build(folder, tmp_path / "files", **quick, workers=1)
    assert contents(tmp_path / "files") == expected
    found = [narravid.search(tmp_path / name, "a b", k=50) for name in ("memory", "files")]
    assert found[0] == found[1]
    assert {path.suffix for path in (tmp_path / "files" / "tables").iterdir()} == {".lance"}

    left_by_a_kill = shutil.copytree(folder, tmp_path / "files" / "tables" / "scratch")
    narravid.build([], tmp_path / "files", **quick)
    assert not left_by_a_kill.exists()


def test_looking_for_sentences_holds_few_rows(tmp_path):
    rows = rows_of(4 * HOUR)
    blocks = (FeatureBlock(n, rows[n : n + 32]) for n in reversed(range(0, len(rows), 32)))
    file = RowFile.write(tmp_path / "rows", blocks)
    assert np.array_equal(file[:], rows)
    clips = [narravid.Clip("v", n, n + 4, "Stir.", "en") for n in range(0, len(rows), 60)]

    def encode(texts):
        return unit(rows[: len(texts)])

    def look():
        footage = Footage(file, 1, len(rows), Yardsticks(encode), encode)
        assert len(list(footage.sight_sentences(clips))) == len(clips)

    assert peak_bytes(look) < rows.nbytes / 2


@pytest.mark.parametrize(("first", "stop"), [(9000, 9030), (1000, 14000)])
def test_a_part_of_a_long_video_is_a_copy_and_is_compared_in_pieces(first, stop):
    rows = rows_of(4 * HOUR)
    part = unit(rows[first:stop] + 0.3 * rows_of(stop - first, seed=1)).astype(np.float16)
    verdicts = []
    assert peak_bytes(lambda: verdicts.append(is_same_footage(part, rows))) < 64e6
    assert verdicts == [True]
