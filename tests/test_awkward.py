"""Every awkward input gives its expected outcome through `build`."""

import logging
import re

import numpy as np
import pytest
from conftest import AWKWARD, AWKWARD_CASES
from PIL import Image

import narravid
from narravid.models.checkpoints import find_checkpoint
from narravid.models.encoder import ImageEncoder
from narravid.models.hardware import Hardware

pytestmark = pytest.mark.xdist_group("awkward")

# Recognition is slow, and sees only the sound, which `test_media` checks for every file.
RECOGNISED = ("audio", "broken", "subtitles")


def cases(condition):
    chosen = {name: case for name, case in AWKWARD_CASES.items() if condition(case)}
    return pytest.mark.parametrize("case", chosen.values(), ids=chosen)


@pytest.fixture(scope="module")
def warnings():
    return []


@pytest.fixture(scope="module")
def corpus(tmp_path_factory, quick, warnings):
    folder = tmp_path_factory.mktemp("awkward") / "corpus"
    handler = logging.Handler()
    handler.emit = lambda record: warnings.append(record.getMessage())
    logging.getLogger("narravid").addHandler(handler)
    recognised = [AWKWARD / name for name in RECOGNISED]
    narravid.build(recognised, folder, encoder=quick["encoder"], skip="qa")
    narravid.build(AWKWARD, folder, **quick)
    logging.getLogger("narravid").removeHandler(handler)
    with narravid.Corpus.open(folder) as opened:
        yield opened


@pytest.fixture(scope="module")
def by_path(corpus):
    return {video.path: video for video in corpus.videos()}


@pytest.fixture
def video(by_path, case):
    return by_path.get(AWKWARD.resolve() / case["file"])


@cases(lambda case: case["outcome"] == "ignore")
def test_what_is_no_video_is_left_out(case, video, warnings):
    assert video is None
    if case["cause"] in ("unfinished_download", "no_video"):
        assert any(case["file"] in line and case["cause"] in line for line in warnings)


@cases(lambda case: case["outcome"] != "ignore")
def test_outcome_and_shape(case, video):
    assert video.status == {"error": "failed"}.get(case["outcome"], case["outcome"])
    if cause := case.get("cause") or case.get("subtitle_cause"):
        assert video.cause.startswith(cause)
    else:
        assert video.cause is None
    if case["outcome"] != "error":
        assert (video.width, video.height) == (case["width"], case["height"])
    if case["outcome"] == "ok":
        assert video.duration == pytest.approx(case["duration"], abs=0.15)


def drawn(colour, clock):
    picture = np.full((128, 128, 3), colour, np.uint8)
    picture[:32, :32] = 255
    for cell, bit in enumerate(f"{clock:08b}"):
        picture[96:, 16 * cell : 16 * (cell + 1)] = 255 * int(bit)
    return np.asarray(Image.fromarray(picture).resize((32, 32), Image.Resampling.BILINEAR))


@pytest.fixture(scope="module")
def encoder(quick):
    return ImageEncoder(find_checkpoint(quick["encoder"]), Hardware())


@cases(lambda case: "colours" in case)
def test_each_feature_row_shows_its_own_second(case, video, corpus, encoder):
    rows = corpus.features(video.id)
    if case["outcome"] == "ok":
        assert len(rows) == len(case["colours"])
    for second, row in enumerate(rows):
        if second not in case.get("bad_seconds", ()):
            pictures = [drawn(colour, case["clock"][second]) for colour in case["colours"]]
            nearest = np.argmax(encoder.encode(pictures) @ row)
            assert np.allclose(case["colours"][nearest], case["colours"][second], atol=30)


def words(texts):
    return re.findall(r"[\w&<>=+{}']+", " ".join(texts).lower())


@cases(lambda case: case.get("transcript"))
def test_subtitles_give_each_word_once_at_its_time(case, video, corpus):
    clips = list(corpus.clips([video.id]))
    assert video.words_from == ("track" if "subtitle_track" in case else "file")
    assert video.language == "en"
    assert words(c.text for c in clips) == words(line["text"] for line in case["transcript"])
    assert clips[0].start == pytest.approx(case["transcript"][0]["start"], abs=0.1)
    assert all(0 <= clip.start < clip.end <= video.duration for clip in clips)
    lines = {line["text"]: line for line in case["transcript"]}
    for clip in clips:
        if len(lines) == len(clips) and clip.text in lines:
            assert clip.start == pytest.approx(lines[clip.text]["start"], abs=0.1)


def test_sentences_are_joined_across_cues(corpus):
    spoken = AWKWARD_CASES["sentences_across_cues"]["speech"]
    assert [c.text for c in corpus.clips(["sentences_across_cues"])] == [s["text"] for s in spoken]


def is_recognised(case):
    has_only_speech = case["outcome"] == "ok" and "speech" in case and not case.get("transcript")
    return has_only_speech and case["file"].startswith(RECOGNISED)


@cases(is_recognised)
def test_recognised_speech_is_timed_by_the_voice(case, video, corpus):
    transcript = corpus.transcript(video.id)
    if not case["speech"]:
        assert transcript is None
        return
    assert (transcript.origin, transcript.language) == ("speech", "en")
    heard = [word for cue in transcript.cues for word in cue.words]
    assert heard[0].start == pytest.approx(case["speech"][0]["start"], abs=0.15)
    for word in heard:
        assert any(s["start"] - 0.3 <= word.start <= s["end"] + 0.3 for s in case["speech"])


def test_an_info_file_gives_the_id_and_title(corpus):
    assert corpus.videos(["89pdY1gc3bX"])[0].title == "The board"
