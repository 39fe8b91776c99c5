"""Transcodings and cuts, proved by the clock that is drawn in each frame."""

import json
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pyarrow.parquet as pq
import pytest
from conftest import AWKWARD, AWKWARD_CASES
from synthetic import AUDIO_RATE, at, clock, numbering, read_video, tone, write_video
from test_media import CONTAINERS, cases, loudness, no_problem, sound, speckled

from narravid import ledger
from narravid.cli import main
from narravid.corpus import CorpusWriter
from narravid.digests import file_digest
from narravid.errors import InputError, NarravidError
from narravid.media import Encoded, Encoding, conforms, cut_clips, probe, transcode
from narravid.media.joining import join
from narravid.records import Clip, FileState, Media, Source

pytestmark = pytest.mark.xdist_group("encoding")

SMALL = Encoding(max_short_side=80, sound=True)
AS_IT_IS = Encoding(max_short_side=None, fps=None, sound=True, random_access=False)


def videos(outcome):
    """The awkward cases, without those that differ only in their names or subtitles."""
    return {
        name: case
        for name, case in AWKWARD_CASES.items()
        if case["outcome"] == outcome and not case["file"].startswith(("names", "subtitles"))
    }


WHOLE, PARTIAL = videos("ok"), videos("partial")


def each_of(chosen):
    return pytest.mark.parametrize("case", chosen.values(), ids=chosen)


def run(*arguments):
    with pytest.raises(SystemExit) as exit:
        main([*map(str, arguments), "--workers=1"])
    return exit.value.code


@pytest.fixture(scope="module")
def subset(tmp_path_factory):
    folder = tmp_path_factory.mktemp("awkward") / "subset"
    files = [AWKWARD / case["file"] for case in (WHOLE | PARTIAL).values()]
    limits = ["--max-short-side=80", "--min-short-side=2", "--min-frames=1"]
    assert run("subset", *files, "-o", folder, "--fraction=1", "--sound", *limits) == 3
    return folder


@pytest.fixture(scope="module")
def clips(tmp_path_factory):
    """The exported files, by their video's file name and their start."""
    folder = tmp_path_factory.mktemp("awkward")
    with CorpusWriter.open(folder / "corpus", create=True) as writer:
        for case in WHOLE.values():
            path = AWKWARD / case["file"]
            writer.put_source(Source(path.name, file=FileState(str(path), 0, 0), split="train"))
            records = {
                ledger.MEDIA: [Media(file_digest(path), probe(path, no_problem))],
                ledger.CLIPS: [Clip(path.name, *span, "Look.", "en") for span in spans_of(case)],
            }
            for stage, rows in records.items():
                writer.store(path.name, ledger.Entry(stage, ledger.IMPORTED, repr(rows)), rows)
        writer.commit()
    assert run("export", folder / "corpus", "videofolder", folder / "out") == 0
    rows = pq.read_table(folder / "out/train/metadata.parquet").to_pylist()
    return {(r["video_id"], r["start"]): folder / "out/train" / r["file_name"] for r in rows}


def spans_of(case):
    """Halves of seconds, each beginning with a frame whose clock is known."""
    last = len(case["colours"]) - 1
    if not last:
        return [(0, case["duration"])]
    return [(second + 0.5, second + 1) for second in sorted({last // 2, last - 1})]


def assert_shows(picture, case, second):
    colour, tolerance = case["colours"][second], case["colour_tolerance"]
    np.testing.assert_allclose(at(picture, 0.5, 0.5), colour, atol=tolerance + 2)
    assert at(picture, 1 / 8, 1 / 8).min() > 200
    assert clock(picture) == pytest.approx(case["clock"][second], abs=1)


def cut(source, spans, folder, encoding=AS_IT_IS, report=no_problem):
    targets = {folder / f"clip{index}.mp4": span for index, span in enumerate(spans)}
    spoilt = cut_clips(source, targets, encoding, report)
    assert {path for path in targets if not path.exists()} == spoilt
    return [path for path in targets if path not in spoilt]


def numbers(path):
    return [clock(picture) for picture in read_video(path)[1]]


def assert_is_transcoded(target, case):
    times, pictures = read_video(target)
    np.testing.assert_allclose(times, np.arange(len(times)) / 30, atol=1e-6)
    height, width, _ = pictures[0].shape
    assert conforms(target, SMALL) == Encoded(width, height, len(times))
    scale = min(1, 80 / min(case["width"], case["height"]))
    assert (width, height) == pytest.approx((case["width"] * scale, case["height"] * scale), abs=2)
    for second in set(range(len(case["colours"]))) - set(case.get("bad_seconds", ())):
        assert_shows(pictures[min(30 * second + 15, len(times) - 1)], case, second)
    return len(times) / 30


@each_of(WHOLE)
def test_a_subsets_video_shows_and_says_each_thing_at_its_time(case, subset):
    target = subset / "videos" / f"{Path(case['file']).stem}.mp4"
    assert assert_is_transcoded(target, case) == pytest.approx(case["duration"], abs=0.15)
    samples, quiet_from = sound(target), 0
    assert (len(samples) > 0) == (case["speech"] is not None)
    for span in case["speech"] or []:
        assert loudness(samples, quiet_from, span["start"] - 0.1) < 0.02
        assert loudness(samples, span["start"], span["start"] + 0.25) > 0.02
        quiet_from = span["end"] + 0.15


def test_a_subset_drops_the_damaged_videos_and_no_others(subset):
    losses = json.loads((subset / "card.json").read_text())["losses"]
    expected = {Path(case["file"]).stem: case["cause"] for case in PARTIAL.values()}
    assert {loss["id"]: loss["cause"] for loss in losses} == expected


@each_of(PARTIAL)
def test_a_transcoding_keeps_time_past_damage(case, tmp_path):
    problems = []
    transcode(AWKWARD / case["file"], tmp_path / "out.mp4", SMALL, problems.append)
    assert {problem.cause for problem in problems} == {case["cause"]}
    assert_is_transcoded(tmp_path / "out.mp4", case)


@each_of(WHOLE)
def test_an_exported_clip_shows_its_own_span(case, clips):
    for start, end in spans_of(case):
        clip = clips[Path(case["file"]).name, start]
        first = read_video(clip)[1][0]
        assert first.shape == (case["height"] // 2 * 2, case["width"] // 2 * 2, 3)
        assert_shows(first, case, int(start))
        assert probe(clip, no_problem).duration == pytest.approx(end - start, abs=0.1)


@cases("error")
def test_an_unusable_file_is_refused_and_nothing_is_written(case, tmp_path):
    with pytest.raises(InputError) as refusal:
        transcode(AWKWARD / case["file"], tmp_path / "out.mp4", SMALL, no_problem)
    assert refusal.value.problem.cause == case["cause"]
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "fps", "offset"),
    [("a.mp4", 25, 0), ("a.mp4", Fraction(30000, 1001), 0), ("a.mkv", 60, 3), ("a.ts", 24, 2)],
)
def test_cuts_hold_exactly_the_frames_of_their_spans(tmp_path, name, fps, offset):
    paint = numbering(fps)
    source = write_video(tmp_path / name, 4, fps=fps, paint=paint, offset=offset)
    nested = [(1.01 + n / 10, 3.51 - n / 10) for n in range(10)]
    spans = [(2, 3), (0, 1), (0.51, 2.53), (2, 3), *nested]
    for (start, end), clip in zip(spans, cut(source, spans, tmp_path), strict=True):
        assert numbers(clip) == [n for n in range(240) if start <= n / fps < end]
        with av.open(clip) as container:
            assert container.streams.video[0].average_rate == fps


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts", "a.flv"])
@pytest.mark.parametrize("fault", ["zeros", "cut"])
def test_no_clip_is_cut_over_damage(tmp_path, name, fault):
    def paint(*when_and_size):
        return np.vstack([speckled(*when_and_size)[:-12], numbering(10)(*when_and_size)[-12:]])

    options = {"codec_options": {"g": "10"}, **CONTAINERS[name]}
    source = write_video(tmp_path / name, 8, paint=paint, **options)
    data = bytearray(source.read_bytes())
    first, stop = len(data) * 11 // 20, len(data) * 13 // 20
    data[first:] = b"" if fault == "cut" else bytes(stop - first) + data[stop:]
    source.write_bytes(data)
    problems = []
    clips = cut(source, [(n, n + 1) for n in range(8)], tmp_path, report=problems.append)
    seconds = [int(clip.stem[-1]) for clip in clips]
    assert [numbers(clip) for clip in clips] == [[*range(10 * n, 10 * n + 10)] for n in seconds]
    assert problems and 0 in seconds and (7 in seconds) == (fault == "zeros")


def test_a_full_disk_is_not_blamed_on_streams_that_are_joined(tmp_path):
    if not (full := Path("/dev/full")).exists():
        pytest.skip("this system has no device that is always full")
    source = write_video(tmp_path / "a.mkv", 1, audio=tone(1))
    with pytest.raises(NarravidError, match=r"cannot write .* No space"):
        join(source, source, full)


def test_a_span_between_two_frames_gets_the_one_on_screen(tmp_path):
    source = write_video(tmp_path / "a.mp4", 2, paint=numbering(10))
    assert numbers(*cut(source, [(1.22, 1.28)], tmp_path)) == [12]


@pytest.mark.parametrize(
    ("name", "codec"), [("a.mp4", "aac"), ("a.mkv", "aac"), ("a.mkv", "flac"), ("a.ts", "aac")]
)
def test_a_cut_keeps_both_channels_in_step_with_the_picture(tmp_path, name, codec):
    beep = np.zeros((2, 3 * AUDIO_RATE), np.float32)
    beep[1, 24_000:32_000] = tone(0.5)
    source = write_video(tmp_path / name, 3, paint=numbering(10), audio=beep, audio_codec=codec)
    clip, _ = cut(source, [(1.15, 2.35), (0, 1.7)], tmp_path)
    with av.open(clip) as container:
        left, right = np.hstack([frame.to_ndarray() for frame in container.decode(audio=0)])
    heard = np.flatnonzero(np.abs(right) > 0.2) / AUDIO_RATE + numbers(clip)[0] / 10
    assert (heard[0], heard[-1]) == pytest.approx((1.5, 2), abs=0.002)
    assert np.abs(left).max() < 0.05


def test_aac_is_copied_up_to_a_gap_which_is_filled_with_silence(tmp_path):
    source = write_video(tmp_path / "a.mkv", 5, audio={0: tone(2), 3: tone(2)})
    before, across = cut(source, [(0.5, 1), (1.5, 4)], tmp_path)
    with av.open(before) as container:
        assert all(bytes(packet) in source.read_bytes() for packet in container.demux(audio=0))
    samples = sound(across)
    assert loudness(samples, 0.8, 1.3) < 0.02 < loudness(samples, 1.7, 2)
    assert sorted(tmp_path.iterdir()) == [source, before, across]


@pytest.mark.parametrize(
    ("fps", "shown"), [(60, [0, 2, 4, 6, 8]), (15, [0, 0, 1, 1, 2]), (24, [0, 1, 1, 2, 3])]
)
def test_another_rate_drops_or_repeats_frames_evenly(tmp_path, fps, shown):
    source = write_video(tmp_path / "a.mp4", 1, fps=fps, paint=numbering(fps), audio=tone(1.5))
    assert transcode(source, tmp_path / "b.mp4", Encoding(), no_problem) == Encoded(64, 48, 30)
    assert numbers(tmp_path / "b.mp4")[:5] == shown
    assert not probe(tmp_path / "b.mp4", no_problem).has_audio
    written = (tmp_path / "b.mp4").read_bytes()
    assert written.index(b"moov") < written.index(b"mdat")


def test_the_slowest_rate_still_gives_a_frame(tmp_path):
    source = write_video(tmp_path / "a.mp4", 1)
    assert transcode(source, tmp_path / "b.mp4", Encoding(fps=1e-9), no_problem).frames == 1


@pytest.mark.parametrize(
    ("size", "written"),
    [
        ((1920, 1080), (640, 360)),
        ((1080, 1920), (360, 640)),
        ((854, 480), (640, 360)),
        ((320, 240), (320, 240)),
        ((401, 225), (400, 224)),
    ],
)
def test_the_short_side_is_limited_and_never_enlarged(size, written):
    assert Encoding().size_for(*size) == written


def test_a_file_conforms_only_within_the_limits(tmp_path):
    source = write_video(tmp_path / "a.mp4", 1, fps=30, audio=tone(1))
    assert conforms(source, Encoding()) == Encoded(64, 48, 30)
    assert conforms(source, Encoding(max_short_side=32)) is None
    assert conforms(source, Encoding(fps=25)) is None
    paused = [n / 30 for n in range(60) if n != 40]
    assert conforms(write_video(source, fps=30, frame_times=paused), Encoding()) is None


@pytest.mark.parametrize(
    "name",
    [
        *("timing/edit_list.mp4", "timing/vfr_phone.mp4", "timing/mpegts.ts", "formats/av1.mp4"),
        *("geometry/rotate_180.mp4", "geometry/non_square_pixels.mp4", "colour/full_range.mp4"),
        *("colour/hdr_pq.mp4", "broken/damaged_middle.mp4", "broken/truncated_with_moov.mp4"),
    ],
)
def test_an_awkward_file_does_not_conform(name):
    assert conforms(AWKWARD / "timing/plain.mp4", AS_IT_IS)
    assert conforms(AWKWARD / name, AS_IT_IS) is None


def test_a_target_that_cannot_be_written_is_not_blamed_on_the_source(tmp_path):
    with pytest.raises(NarravidError, match="cannot write"):
        transcode(AWKWARD / "timing/plain.mp4", tmp_path / "no" / "a.mp4", SMALL, no_problem)
