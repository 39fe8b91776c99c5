import itertools
import os
import shutil
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from conftest import AWKWARD, AWKWARD_CASES
from PIL import Image
from synthetic import at, clock, colour_at, draw, tone, write_video

from narravid.errors import Cause, InputError
from narravid.media import (
    SAMPLE_RATE,
    SubtitleTrack,
    probe,
    read_audio,
    read_subtitle_track,
    row_count,
    sample_frames,
    subtitle_tracks,
)
from narravid.records import Cue


def cases(*outcomes, having="file"):
    chosen = [
        pytest.param(case, id=name)
        for name, case in AWKWARD_CASES.items()
        if case["outcome"] in outcomes and having in case
    ]
    return pytest.mark.parametrize("case", chosen)


def no_problem(problem):
    pytest.fail(f"unexpected {problem}")


def pictures(path, report=no_problem, *, size=None, rate=1, threads=1):
    shape = probe(path, report)
    width, height = size or (shape.width, shape.height)
    rows = sample_frames(
        path, shape.duration, rate=rate, width=width, height=height, report=report, threads=threads
    )
    return np.stack(list(rows))


def sound(path, report=no_problem):
    return np.concatenate([np.zeros(0, np.float32), *read_audio(path, report)])


def loudness(samples, start, end):
    return np.abs(samples[round(start * SAMPLE_RATE) : round(end * SAMPLE_RATE)]).max(initial=0)


def cause_of_refusal(path):
    with pytest.raises(InputError) as refusal:
        probe(path, no_problem)
    return refusal.value.problem.cause


def assert_shows_seconds(rows, seconds):
    colours = [at(row, 0.5, 0.5) for row in rows]
    np.testing.assert_allclose(colours, [colour_at(second) for second in seconds], atol=10)


def speckled(seconds, width, height):
    """A picture that does not compress, so that a file's bytes are spread evenly over its time."""
    picture = draw(seconds, width, height)
    noise = np.random.default_rng(round(seconds * 1000))
    picture[:, -16:] = noise.integers(0, 256, (height, 16, 1))
    return picture


# The awkward inputs


@cases("ok")
def test_shape_is_as_displayed(case):
    shape = probe(AWKWARD / case["file"], no_problem)
    assert (shape.width, shape.height) == (case["width"], case["height"])
    assert shape.duration == pytest.approx(case["duration"], abs=0.15)
    assert shape.has_audio == (case["speech"] is not None)


@cases("ok", "partial")
def test_rows_show_the_right_moment_upright_in_the_right_colours(case):
    problems = []
    rows = pictures(AWKWARD / case["file"], problems.append)
    assert {problem.cause for problem in problems} == {case.get("cause")} - {None}
    if case.get("cause") != Cause.TRUNCATED:
        assert len(rows) == len(case["colours"])
    for second in set(range(len(case["colours"]))) - set(case.get("bad_seconds", ())):
        row, colour = rows[second], case["colours"][second]
        np.testing.assert_allclose(at(row, 0.5, 0.5), colour, atol=case["colour_tolerance"])
        assert at(row, 1 / 8, 1 / 8).min() > 200
        assert clock(row) == pytest.approx(case["clock"][second], abs=1)


@cases("ok")
def test_speech_is_heard_when_it_is_spoken(case):
    samples = sound(AWKWARD / case["file"])
    assert samples.dtype == np.float32
    assert (len(samples) > 0) == (case["speech"] is not None)
    quiet_from = 0
    for span in case["speech"] or []:
        assert loudness(samples, quiet_from, span["start"] - 0.1) < 0.02
        assert loudness(samples, span["start"], span["start"] + 0.25) > 0.02
        quiet_from = span["end"] + 0.15
    assert loudness(samples, quiet_from, case["duration"]) < 0.02


@cases("error")
def test_unusable_file_is_refused_with_its_cause(case):
    assert cause_of_refusal(AWKWARD / case["file"]) == case["cause"]


@cases("ok", having="subtitle_track")
def test_embedded_track_gives_its_cues(case):
    path = AWKWARD / case["file"]
    assert subtitle_tracks(path)[case["subtitle_track"]].language == "eng"
    cues = read_subtitle_track(path, case["subtitle_track"])
    for cue, span in zip(cues, case["transcript"], strict=True):
        assert cue.text.endswith(f",,{span['text']}")
        assert (cue.start, cue.end) == pytest.approx((span["start"], span["end"]), abs=0.1)


def test_language_is_that_of_the_default_track():
    assert probe(AWKWARD / "audio/two_tracks.mkv", no_problem).audio_language == "eng"
    assert probe(AWKWARD / "timing/plain.mp4", no_problem).audio_language is None


def test_interlaced_picture_is_not_combed():
    rows = pictures(AWKWARD / "geometry/interlaced.mpg").astype(int)
    combing = np.abs(rows[:, 2:] + rows[:, :-2] - 2 * rows[:, 1:-1])
    assert combing.max() < 150


# Rows


@pytest.mark.parametrize(
    ("duration", "rate", "rows"),
    [(0, 1, 1), (0.04, 1, 1), (4.3, 1, 5), (5, 1, 5), (5.09, 1, 5), (5, 30, 150), (5, 0.5, 3)],
)
def test_a_begun_row_counts_unless_it_is_padding(duration, rate, rows):
    assert row_count(duration, rate) == rows


def test_resizing_matches_pillow(tmp_path):
    path = write_video(tmp_path / "a.mp4", 1, size=(320, 180), paint=speckled)
    full = Image.fromarray(pictures(path)[0])
    expected = np.asarray(full.resize((112, 112), Image.Resampling.BILINEAR), int)
    assert np.abs(pictures(path, size=(112, 112))[0] - expected).mean() < 0.5


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
@pytest.mark.parametrize("mirrored", [False, True])
def test_rotation_mirroring_and_pixel_shape_combine(tmp_path, degrees, mirrored):
    def configure(stream):
        stream.set_display_rotation(degrees, hflip=mirrored)
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    [row] = pictures(write_video(tmp_path / "a.mp4", 1, configure=configure))
    expected = np.rot90(draw(0.5, 128, 48), degrees // 90)[:, :: -1 if mirrored else 1]
    assert row.shape == expected.shape
    for corner in itertools.product((0.18, 0.82), repeat=2):
        np.testing.assert_allclose(at(row, *corner), at(expected, *corner), atol=40)


def test_first_frame_stands_in_until_the_video_starts(tmp_path):
    times = np.arange(2.6, 4, 0.1)
    path = write_video(tmp_path / "a.mkv", frame_times=times, audio=tone(4))
    assert_shows_seconds(pictures(path), [2, 2, 2, 3])


X264 = "keyint=17:scenecut=0:bframes=3:b-adapt=0"
X265 = f"{X264}:log-level=none:pools=none"


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("closed.mp4", "libx264", {"x264-params": X264}),
        ("closed.ts", "libx264", {"x264-params": X264}),
        ("open.mkv", "libx264", {"x264-params": f"{X264}:open-gop=1"}),
        ("one_key_frame.mp4", "libx264", {"x264-params": f"{X264}:keyint=infinite"}),
        ("closed.mp4", "libx265", {"x265-params": f"{X265}:open-gop=0"}),
        ("open.ts", "libx265", {"x265-params": f"{X265}:open-gop=1"}),
        ("layers.mp4", "libx265", {"x265-params": f"{X265}:open-gop=0:temporal-layers=3"}),
        ("vp9.webm", "libvpx-vp9", {"g": "17", "cpu-used": "8"}),
        ("av1.mp4", "libsvtav1", {"g": "17", "preset": "12"}),
        ("b_frames.mkv", "mpeg4", {"bf": "2"}),
        ("intra.avi", "ffvhuff", {}),
    ],
)
def test_skipping_packets_changes_no_pixel(tmp_path, monkeypatch, name, codec, options):
    uneven = np.cumsum(np.random.default_rng(0).choice([1, 1, 1, 1, 2, 9], 270)) / 50
    path = write_video(
        tmp_path / name, fps=50, frame_times=[0, *uneven], codec=codec, codec_options=options
    )
    fast = [pictures(path, rate=1.3, threads=threads) for threads in (1, 2)]
    monkeypatch.setattr("narravid.media.frames.skip_unsampled", lambda _, packets, rate: packets)
    np.testing.assert_array_equal(fast, [pictures(path, rate=1.3)] * 2)


@pytest.mark.parametrize("second_offset", [0, 500, 102], ids=["back", "forward", "no jump"])
def test_joined_recordings_play_one_after_the_other(tmp_path, second_offset):
    mono, stereo = np.r_[tone(1), 0 * tone(1)], np.stack([np.r_[0 * tone(1), tone(1)]] * 2)
    first = write_video(tmp_path / "1.ts", 2, audio=mono, offset=100)
    second = write_video(tmp_path / "2.ts", 2, size=(32, 32), audio=stereo, offset=second_offset)
    joined = tmp_path / "joined.ts"
    joined.write_bytes(first.read_bytes() + second.read_bytes())
    assert probe(joined, no_problem).duration == pytest.approx(4, abs=0.3)
    assert_shows_seconds(pictures(joined)[:4], [0, 1, 0, 1])
    samples = sound(joined)
    assert loudness(samples, 1.3, 2.9) < 0.02 < loudness(samples, 3.3, 3.4)


# Sound and subtitles


def test_gaps_in_the_sound_are_silence_in_small_blocks(tmp_path):
    pieces = {1.0: tone(1), 60.0: tone(1)}
    path = write_video(tmp_path / "a.mkv", 1, audio=pieces, audio_codec="pcm_s16le")
    assert max(len(block) for block in read_audio(path, no_problem)) <= SAMPLE_RATE
    silence = np.zeros(SAMPLE_RATE)
    expected = np.concatenate([silence, tone(1), *[silence] * 58, tone(1)])
    np.testing.assert_allclose(sound(path), expected, atol=1e-3)


def test_channels_in_opposite_phase_do_not_cancel(tmp_path):
    path = write_video(tmp_path / "a.mp4", 1, audio=np.stack([tone(1), -tone(1)]))
    assert loudness(sound(path), 0.4, 0.6) == pytest.approx(0.5, abs=0.1)


def test_subtitles_keep_their_markup_and_do_not_lengthen_the_video(tmp_path):
    subtitles = [(1, 30, "<i>One</i>, two\nthree")]
    path = write_video(tmp_path / "a.mkv", 2, subtitles=subtitles, offset=10)
    assert probe(path, no_problem).duration == pytest.approx(2)
    assert subtitle_tracks(path) == [SubtitleTrack(0, None, is_default=False, is_forced=False)]
    assert read_subtitle_track(path, 0) == [
        Cue(1, 30, r"0,0,Default,,0,0,0,,{\i1}One{\i0}, two\Nthree")
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [("word " * 5000, Cause.OVER_LIMIT), ("caf\udce9 au lait", Cause.DAMAGED)],
    ids=["long", "not UTF-8"],
)
def test_unusable_subtitle_track_is_refused(tmp_path, text, cause):
    path = write_video(tmp_path / "a.mkv", 1, subtitles=[(0, 1, text)])
    with pytest.raises(InputError, match=cause):
        read_subtitle_track(path, 0)


# Broken files and files that are not videos

CONTAINERS = {
    "a.mp4": {"container_options": {"movflags": "faststart"}},
    "fragments.mp4": {"container_options": {"movflags": "empty_moov", "frag_duration": "500000"}},
    "a.mkv": {},
    "live.mkv": {"container_options": {"live": "1"}},
    "a.flv": {},
    "a.ts": {},
    "a.avi": {"codec": "mpeg4"},
    "a.wmv": {"codec": "wmv2"},
    "a.mpg": {"codec": "mpeg2video"},
    "a.ogv": {"codec": "libvpx"},
}


def write_container(folder, name):
    options = {"codec_options": {"g": "10"}, **CONTAINERS[name]}
    return write_video(folder / name, 6, fps=25, paint=speckled, **options)


@pytest.mark.parametrize("name", CONTAINERS)
def test_only_a_cut_file_is_reported_as_truncated(tmp_path, name, capfd):
    path = write_container(tmp_path, name)
    assert_shows_seconds(pictures(path), range(6))
    os.truncate(path, path.stat().st_size * 6 // 10 + 101)
    problems = []
    rows = pictures(path, problems.append)
    assert [problem.cause for problem in problems] == [Cause.TRUNCATED]
    assert len(rows) < 6
    assert_shows_seconds(rows[:2], range(2))
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.flv", "a.ts"])
def test_reading_goes_on_after_damage(tmp_path, name):
    path = write_container(tmp_path, name)
    data = bytearray(path.read_bytes())
    tenth = len(data) // 10
    data[4 * tenth : 5 * tenth] = bytes(tenth)
    path.write_bytes(data)
    problems = []
    rows = pictures(path, problems.append)
    assert {problem.cause for problem in problems} == {Cause.DAMAGED}
    assert_shows_seconds(rows[[0, 5]], [0, 5])


@pytest.mark.parametrize(
    "text",
    [
        "ffconcat version 1.0\nfile real.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nreal.ts\n#EXT-X-ENDLIST\n",
        "Notes on the free lesson.\n" * 200,
    ],
    ids=["concat", "hls", "notes"],
)
@pytest.mark.parametrize("suffix", [".mp4", ".m3u8", ".txt"])
def test_text_is_not_media_and_is_not_followed(tmp_path, text, suffix):
    write_video(tmp_path / "real.ts", 1)
    path = tmp_path / f"fake{suffix}"
    path.write_text(text)
    assert cause_of_refusal(path) == Cause.NOT_MEDIA


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "GIF", "WEBP"])
def test_still_image_is_not_media(tmp_path, kind):
    Image.fromarray(draw(0, 64, 48)).save(tmp_path / "a.mp4", kind)
    assert cause_of_refusal(tmp_path / "a.mp4") == Cause.NOT_MEDIA


@pytest.mark.skipif(os.name == "nt", reason="Windows forbids colons in names")
@pytest.mark.parametrize("name", ["http:x.mp4", "concat:a.mp4", "%03d.mp4", "file:a.mp4"])
def test_a_name_is_only_a_name(tmp_path, monkeypatch, name):
    shutil.copy(AWKWARD / "timing/plain.mp4", tmp_path / name)
    monkeypatch.chdir(tmp_path)
    assert probe(Path(name), no_problem).width == 128


def test_missing_file_and_folder_are_unreadable(tmp_path):
    assert cause_of_refusal(tmp_path / "missing.mp4") == Cause.UNREADABLE
    assert cause_of_refusal(tmp_path) == Cause.UNREADABLE


def patch_bytes(path, old, new):
    path.write_bytes(path.read_bytes().replace(old, new))


def test_undecodable_tag_does_not_fail_a_file(tmp_path):
    path = write_video(tmp_path / "a.mkv", configure=lambda s: s.metadata.update(title="TAGTAG"))
    patch_bytes(path, b"TAGTAG", b"\xff\xfe\xe9" * 2)
    assert len(pictures(path)) == 3


def test_unknown_codecs_are_named_as_the_cause(tmp_path):
    path = write_video(tmp_path / "a.mkv", 1, audio=tone(1))
    patch_bytes(path, b"A_AAC", b"A_XYZ")
    problems = []
    assert not probe(path, problems.append).has_audio
    assert [problem.cause for problem in problems] == [Cause.UNSUPPORTED_CODEC]
    assert len(sound(path)) == 0
    patch_bytes(path, b"V_MPEG4/ISO/AVC", b"V_MPEG4/ISO/XYZ")
    assert cause_of_refusal(path) == Cause.UNSUPPORTED_CODEC


def test_overlong_video_is_refused(tmp_path):
    path = write_video(tmp_path / "a.mkv", frame_times=[0, 49 * 3600])
    assert cause_of_refusal(path) == Cause.OVER_LIMIT


def test_oversized_frames_are_refused_from_the_header(tmp_path):
    path = tmp_path / "a.mp4"
    path.write_bytes(b"YUV4MPEG2 W9000 H9000 F25:1 C420\nFRAME\n")
    assert cause_of_refusal(path) == Cause.OVER_LIMIT
