"""Speech recognition, with the real Whisper."""

import json
import shutil
from dataclasses import replace
from itertools import pairwise

import jiwer
import numpy as np
import pytest
from conftest import DEMO
from synthetic import AUDIO_RATE, write_video

import narravid
from narravid.media import read_audio
from narravid.models.hardware import Hardware, has_fast_bf16
from narravid.models.whisper import Whisper, whisper
from narravid.narration.speech import recognise
from narravid.narration.subtitles import read_subtitles

pytestmark = pytest.mark.xdist_group("real models")

PLAIN = jiwer.Compose([jiwer.ToLowerCase(), jiwer.RemovePunctuation(), jiwer.wer_default])


def base():
    return whisper("openai/whisper-base", Hardware())


def text_of(cues):
    return " ".join(cue.text for cue in cues)


def test_noise_gives_no_words(tmp_path):
    noise = np.random.default_rng(0).normal(0, 0.2, 10 * AUDIO_RATE).astype(np.float32)
    video = write_video(tmp_path / "noise.mp4", 10, audio=noise)
    assert narravid.build(video, tmp_path / "corpus", skip="features,qa").clips == 0


def test_a_distilled_model_can_fill_its_decoder_and_writes_only_text(tiny_model, tmp_path):
    folder = shutil.copytree(tiny_model("whisper"), tmp_path / "model")
    teachers_heads = {"alignment_heads": [[1, 0], [25, 6]]}
    (folder / "generation_config.json").write_text(json.dumps(teachers_heads))
    model = Whisper(str(folder), Hardware("cpu", "fp32"))
    sounds = [np.random.default_rng(n).normal(0, 0.1 * n, 16_000).astype("f4") for n in (1, 2, 3)]
    readings = model.read(model.encode(sounds), "en")
    assert max(len(reading.tokens) for reading in readings) == 444
    assert max(max(reading.tokens) for reading in readings) < 256  # the rest are marks


def test_a_long_recording_keeps_its_words_and_times():
    """The voice lies across the point where one stretch of sound ends and the next begins."""
    silence = [np.zeros(AUDIO_RATE, np.float32)] * 232
    transcript = recognise([*silence, *read_audio(DEMO / "tea.mp4", print)], base, None, print)
    expected = read_subtitles(DEMO / "tea.en.srt")
    assert jiwer.wer(text_of(expected), text_of(transcript.cues), PLAIN, PLAIN) < 0.08
    assert transcript.cues[-1].start == pytest.approx(232 + expected[-1].start, abs=0.3)
    words = [word for cue in transcript.cues for word in cue.words]
    assert all(one.start <= other.start for one, other in pairwise(words))


def test_pytorch_hears_the_same_words_at_the_same_times_as_int8():
    sound = list(read_audio(DEMO / "tea.mp4", print))[:8]
    on_torch = Whisper(
        "openai/whisper-base", Hardware("cpu", "bf16" if has_fast_bf16() else "fp32")
    )
    ours, theirs = (recognise(sound, load, None, print) for load in (lambda: on_torch, base))
    assert (ours.language, text_of(ours.cues)) == ("en", text_of(theirs.cues))
    times = [[(w.start, w.end) for cue in t.cues for w in cue.words] for t in (ours, theirs)]
    assert np.abs(np.subtract(*times)).max() < 0.15


@pytest.mark.parametrize("loops_for_ever", [False, True])
def test_a_loop_is_read_again_and_never_kept(monkeypatch, loops_for_ever):
    real, calls, problems = base().read, [], []

    def read(*arguments, **options):
        calls.append(readings := real(*arguments, **options))
        if loops_for_ever or len(calls) == 1:
            return [replace(r, text="and stir " * 20, tokens=r.tokens[:2] * 20) for r in readings]
        return readings

    monkeypatch.setattr(base(), "read", read)
    sound = list(read_audio(DEMO / "tea.mp4", print))[:8]
    transcript = recognise(sound, base, "en", problems.append)
    if loops_for_ever:
        assert transcript is None
        assert problems[0].cause == "unclear_speech"
    else:
        assert "kettle" in text_of(transcript.cues)
        assert not problems
