"""Draw and voice the three how-to videos in demo/videos.

    pip install av huggingface_hub pillow piper-tts
    python scripts/make_demo_videos.py

Each video brings its words in a different way: tea has punctuated subtitles, seed has captions
like automatic ones, and pizza has only its sound. The voice is Piper's, trained on the
public-domain LJ Speech recordings, and is downloaded from the Hugging Face hub on first use.
"""

from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np
from demo_videos import pizza, seed, tea
from demo_videos.canvas import HEIGHT, WIDTH, Canvas, Scene
from huggingface_hub import hf_hub_download
from piper import PiperVoice, SynthesisConfig

FOLDER = Path(__file__).resolve().parent.parent / "demo" / "videos"
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
# Without Piper's random variation, the timings are the same on every run.
DELIVERY = SynthesisConfig(length_scale=1.08, noise_scale=0, noise_w_scale=0, volume=0.8)
SAMPLE_RATE = 22_050
FRAME_RATE = 20
PAUSE_SECONDS = 0.45  # before and after each sentence
SILENT_SCENE_SECONDS = 4
WORDS_PER_CAPTION = 7


@dataclass(frozen=True)
class Take:
    """A scene with its sound, which lasts a whole number of frames."""

    scene: Scene
    sound: np.ndarray
    frame_count: int


@dataclass(frozen=True)
class Cue:
    start: float
    end: float
    text: str


def load_voice() -> PiperVoice:
    model = hf_hub_download("rhasspy/piper-voices", VOICE)
    config = hf_hub_download("rhasspy/piper-voices", f"{VOICE}.json")
    return PiperVoice.load(model, config)


def record(scene: Scene, voice: PiperVoice) -> Take:
    if scene.sentence:
        pause = np.zeros(round(PAUSE_SECONDS * SAMPLE_RATE))
        speech = [chunk.audio_float_array for chunk in voice.synthesize(scene.sentence, DELIVERY)]
        sound = np.concatenate([pause, *speech, pause])
    else:
        sound = np.zeros(SILENT_SCENE_SECONDS * SAMPLE_RATE)
    frame_count = len(sound) * FRAME_RATE // SAMPLE_RATE
    return Take(scene, sound[: frame_count * SAMPLE_RATE // FRAME_RATE], frame_count)


def write_video(path: Path, takes: list[Take]) -> None:
    with av.open(path, "w", options={"movflags": "+faststart"}) as container:
        video = container.add_stream("libx264", FRAME_RATE, {"crf": "26", "tune": "animation"})
        video.width, video.height, video.pix_fmt = WIDTH, HEIGHT, "yuv420p"
        audio = container.add_stream("aac", SAMPLE_RATE, layout="mono", bit_rate=48_000)

        samples = np.concatenate([take.sound for take in takes], dtype=np.float32)
        sound = av.AudioFrame.from_ndarray(samples[None], format="fltp", layout="mono")
        sound.sample_rate, sound.pts = SAMPLE_RATE, 0
        container.mux(audio.encode(sound) + audio.encode(None))

        for take in takes:
            for index in range(take.frame_count):
                canvas = Canvas()
                take.scene.draw(canvas, index / take.frame_count)
                container.mux(video.encode(av.VideoFrame.from_image(canvas.picture())))
        container.mux(video.encode(None))


def sentence_cues(takes: list[Take]) -> list[Cue]:
    cues, start = [], 0.0
    for take in takes:
        end = start + take.frame_count / FRAME_RATE
        if take.scene.sentence:
            cues.append(Cue(start + PAUSE_SECONDS, end - PAUSE_SECONDS, take.scene.sentence))
        start = end
    return cues


def word_cues(sentence: Cue) -> list[Cue]:
    """Share a sentence's time among its bare words, by their length."""
    words = [word.strip(".,") for word in sentence.text.lower().split()]
    letters_so_far = np.cumsum([0, *map(len, words)])
    times = np.interp(letters_so_far, [0, letters_so_far[-1]], [sentence.start, sentence.end])
    return [Cue(times[index], times[index + 1], word) for index, word in enumerate(words)]


def automatic_captions(sentences: list[Cue]) -> list[Cue]:
    """Break lines as a recogniser does: when one is full, or at a long silence."""
    lines: list[list[Cue]] = []
    for word in (word for sentence in sentences for word in word_cues(sentence)):
        if not lines or len(lines[-1]) == WORDS_PER_CAPTION or word.start - lines[-1][-1].end > 2:
            lines.append([])
        lines[-1].append(word)
    return [Cue(line[0].start, line[-1].end, " ".join(w.text for w in line)) for line in lines]


def time_range(cue: Cue) -> str:
    return " --> ".join(f"00:{time // 60:02.0f}:{time % 60:06.3f}" for time in (cue.start, cue.end))


def as_srt(cues: list[Cue]) -> str:
    return "\n".join(
        f"{number}\n{time_range(cue).replace('.', ',')}\n{cue.text}\n"
        for number, cue in enumerate(cues, start=1)
    )


def as_vtt(cues: list[Cue]) -> str:
    return "WEBVTT\n" + "".join(f"\n{time_range(cue)}\n{cue.text}\n" for cue in cues)


def main() -> None:
    FOLDER.mkdir(parents=True, exist_ok=True)
    voice = load_voice()
    sentences = {}
    for name, scenes in {"tea": tea.SCENES, "seed": seed.SCENES, "pizza": pizza.SCENES}.items():
        takes = [record(scene, voice) for scene in scenes]
        write_video(FOLDER / f"{name}.mp4", takes)
        sentences[name] = sentence_cues(takes)
        for cue in sentences[name]:
            print(f"{name:5} {cue.start:4.1f}-{cue.end:4.1f}  {cue.text}")
    (FOLDER / "tea.en.srt").write_text(as_srt(sentences["tea"]))
    (FOLDER / "seed.en.vtt").write_text(as_vtt(automatic_captions(sentences["seed"])))


if __name__ == "__main__":
    main()
