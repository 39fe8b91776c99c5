"""Time a default build beside the stock way, on the same videos with the same models.

    python benchmarks/build_speed.py DATA

DATA holds `narrated/`, a folder of videos, and `speech/`, with one .mp3 and its .srt.
The stock way needs the `ffmpeg` command. Nothing else should run meanwhile.
"""

import json
import re
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import arithmetic
import jiwer
import numpy as np
import psutil

import narravid
from narravid.media import probe
from narravid.models.checkpoints import find_checkpoint
from narravid.models.hardware import Hardware
from narravid.models.seq2seq import TextToText
from narravid.narration.subtitles import read_subtitles
from narravid.questions.answers import Answer
from narravid.questions.generators.local import EXAM_WORDS, prompt_for
from narravid.vectors import unit
from narravid.workers import available_cores

DEFAULTS = narravid.Settings()
DEMO = Path(__file__).parent.parent / "demo" / "videos"
CAMERA = ("cooking_", "fitness_deadlifts", "fitness_rows")
QUERIES = ["a barbell", "washing a cut", "an inhaler", "slicing an onion", "calling for help"]
PLAIN_WORDS = jiwer.Compose(
    [
        jiwer.ToLowerCase(),
        jiwer.SubstituteRegexes({"-": " "}),
        jiwer.RemovePunctuation(),
        jiwer.wer_default,
    ]
)


def run_measured(*arguments):
    """Run narravid, and return its messages and the peak memory of all its processes together."""
    command = [sys.executable, "-m", "narravid", *arguments, "--device", "cpu"]
    peak = 0
    with psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as run:
        while run.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(p.memory_info().rss for p in [run, *run.children(True)]))
            time.sleep(0.25)
        messages = run.stderr.read()
    if run.returncode:
        sys.exit(messages)
    return messages, peak


def our_build(videos, corpus, *flags):
    """Seconds for the whole command and for each stage, and the peak memory."""
    started = time.perf_counter()
    messages, peak = run_measured("build", *videos, "-o", corpus, *flags)
    stages = re.findall(r"^(\w+): \S+ videos in ([\d.]+) s", messages, re.M)
    seconds = {name.lower(): float(value) for name, value in stages}
    return seconds | {"whole": time.perf_counter() - started}, peak


def our_generation(prompts):
    """Seconds, and the tokens that were read and written."""
    started = time.perf_counter()
    writer = TextToText(DEFAULTS.question_model, Hardware())
    found = writer.generate(prompts, beams=DEFAULTS.question_beams, banned=EXAM_WORDS)
    seconds = time.perf_counter() - started
    texts = [prompts, [question for beams in found for question in beams]]
    return seconds, [sum(len(writer.token_ids(text)) + 1 for text in side) for side in texts]


def cold_search_seconds(corpus):
    for query in QUERIES:
        started = time.perf_counter()
        command = [sys.executable, "-m", "narravid", "search", corpus, query]
        subprocess.run(command, check=True, capture_output=True)
        yield time.perf_counter() - started


def our_transcript(recording, scratch):
    video = scratch / "recording.mkv"
    blank = ["-f", "lavfi", "-i", "color=s=64x64:r=1", "-shortest", "-c:a", "copy"]
    subprocess.run(["ffmpeg", "-v", "error", "-i", recording, *blank, video], check=True)
    narravid.build(video, scratch / "speech", skip="features,qa", device="cpu", progress=False)
    with narravid.Corpus.open(scratch / "speech") as corpus:
        return " ".join(clip.text for clip in corpus.clips())


def stock_whisper(scratch):
    from ctranslate2.converters import TransformersConverter

    source = find_checkpoint(DEFAULTS.speech_model).folder()
    beside = ["tokenizer.json", "preprocessor_config.json"]
    converter = TransformersConverter(str(source), copy_files=beside)
    return converter.convert(str(scratch / "whisper"), quantization="int8")


def stock_task(corpus, recording, whisper):
    answers = [
        Answer(t.sentence, (start := t.sentence.index(t.answer)), start + len(t.answer))
        for t in corpus.triplets(with_rejected=True)
    ]
    videos = [
        {
            "id": video.id,
            "path": str(video.path),
            "width": video.width,
            "height": video.height,
            "is_camera": video.id.startswith(CAMERA),
            "needs_speech": video.words_from in ("speech", None)
            and probe(video.path, print).has_audio,
        }
        for video in corpus.videos()
    ]
    return {
        "videos": videos,
        "prompts": list(map(prompt_for, answers)),
        "recording": str(recording),
        "whisper": whisper,
        "encoder": str(find_checkpoint(DEFAULTS.encoder).folder()),
        "generator": str(find_checkpoint(DEFAULTS.question_model).folder()),
        "cores": available_cores(),
    }


def stock_build(task, scratch):
    (scratch / "task.json").write_text(json.dumps(task))
    script = Path(__file__).with_name("stock.py")
    subprocess.run([sys.executable, script, scratch / "task.json", scratch], check=True)
    results = json.loads((scratch / "results.json").read_text())
    whole = sum(results["seconds"][stage] for stage in ("speech", "features", "questions"))
    return results["seconds"] | {"whole": whole}, results["text"]


def cosines(corpus, scratch):
    for video_id, ours in corpus.all_features():
        theirs = unit(np.load(scratch / f"{video_id}.npy"))
        yield from (a @ b for a, b in zip(unit(ours), theirs, strict=False))


def main(data, scratch):
    (recording,) = (data / "speech").glob("*.mp3")
    narravid.build(DEMO, scratch / "warm-up", device="cpu", progress=False)  # converts the models
    ours, peak = our_build([data / "narrated"], scratch / "corpus")
    searches = list(cold_search_seconds(scratch / "corpus"))
    with narravid.Corpus.open(scratch / "corpus") as corpus:
        task = stock_task(corpus, recording, stock_whisper(scratch))
        camera = [video["path"] for video in task["videos"] if video["is_camera"]]
        ours["camera"] = our_build(camera, scratch / "camera", "--skip", "speech,qa")[0]["features"]
        ours["generation"], tokens = our_generation(task["prompts"])
        products = arithmetic.products(corpus, task["videos"], *tokens)
        stock, stock_text = stock_build(task, scratch)
        agreement = list(cosines(corpus, scratch))

    print("| Work | Stock | narravid | Ratio |\n|---|---|---|---|")
    for title, theirs, own in [
        ("Features, decoding included", "features", "features"),
        ("The same, against PyAV and OpenVINO", "openvino_features", "features"),
        (f"Features of the {len(camera)} camera videos", "camera features", "camera"),
        ("The same, against PyAV and OpenVINO", "camera openvino_features", "camera"),
        ("Speech", "speech", "speech"),
        (f"Question generation, {len(task['prompts'])} prompts", "questions", "generation"),
        ("The same, with choosing answers and checking questions", "questions", "questions"),
        ("The whole build", "whole", "whole"),
    ]:
        ratio = stock[theirs] / ours[own]
        print(f"| {title} | {stock[theirs]:.1f} s | {ours[own]:.1f} s | {ratio:.1f}× |")
    arithmetic.report(products, ours)
    print(f"\nCold search: median {np.median(searches):.2f} s, at most {max(searches):.2f} s")
    print(f"Cosine to fp32: mean {np.mean(agreement):.4f}, minimum {min(agreement):.4f}")
    truth = " ".join(cue.text for cue in read_subtitles(recording.with_suffix(".srt")))
    for name, text in [("stock", stock_text), ("narravid", our_transcript(recording, scratch))]:
        print(f"Word errors, {name}: {jiwer.wer(truth, text, PLAIN_WORDS, PLAIN_WORDS):.1%}")
    print(f"Peak memory of narravid's processes together: {peak / 1e9:.2f} GB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
