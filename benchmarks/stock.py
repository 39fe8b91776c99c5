"""The stock way to do a build's work, as each library's own documentation shows it.

It is given every advantage that needs no skill: batches, all cores, models that are already
converted, and our choice of answers for free. It finds no word times and checks no question.

    python benchmarks/stock.py TASK.json RESULTS_FOLDER
"""

import json
import subprocess
import sys
import time
from itertools import islice
from pathlib import Path

import narravid.models  # noqa: F401  (turns off the libraries' telemetry)

# isort: split
import numpy as np
import torch
import transformers
from faster_whisper import WhisperModel

FRAMES_AT_ONCE = 16
QUESTIONS_AT_ONCE = 32


def batches(items, size):
    items = iter(items)
    while batch := list(islice(items, size)):
        yield batch


def frames_of(video):
    width, height = video["width"], video["height"]
    output = ["-s", f"{width}x{height}", "-f", "rawvideo", "-pix_fmt", "rgb24", "-"]
    # One tick earlier, so that a frame which begins exactly at a half second is taken, as by us.
    arguments = ["-i", video["path"], "-vf", "setpts=PTS-1,fps=1", *output]
    with subprocess.Popen(["ffmpeg", "-v", "error", *arguments], stdout=subprocess.PIPE) as ffmpeg:
        while frame := ffmpeg.stdout.read(width * height * 3):
            yield np.frombuffer(frame, np.uint8).reshape(height, width, 3)


def features(task, out):
    model = transformers.AutoModel.from_pretrained(task["encoder"], dtype=torch.float32)
    processor = transformers.AutoImageProcessor.from_pretrained(task["encoder"])
    for video in task["videos"]:
        rows = [
            model.get_image_features(**processor(frames, return_tensors="pt")).pooler_output
            for frames in batches(frames_of(video), FRAMES_AT_ONCE)
        ]
        np.save(out / f"{video['id']}.npy", torch.cat(rows).numpy())


def transcribe(model, path):
    return " ".join(segment.text for segment in model.transcribe(path)[0])


def speech(task, out):
    model = WhisperModel(task["whisper"], compute_type="int8", cpu_threads=task["cores"])
    for video in task["videos"]:
        if video["needs_speech"]:
            transcribe(model, video["path"])
    return model


def questions(task, out):
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(task["generator"])
    tokenizer = transformers.AutoTokenizer.from_pretrained(task["generator"])
    for prompts in batches(task["prompts"], QUESTIONS_AT_ONCE):
        inputs = tokenizer(prompts, padding=True, return_tensors="pt")
        tokenizer.batch_decode(model.generate(**inputs, num_beams=4, max_new_tokens=32))


@torch.inference_mode()
def main(task, out):
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    seconds, returned = {}, {}
    for stage in (speech, features, questions):
        started = time.perf_counter()
        returned[stage] = stage(task, out)
        seconds[stage.__name__] = time.perf_counter() - started
    text = transcribe(returned[speech], task["recording"])
    (out / "results.json").write_text(json.dumps({"seconds": seconds, "text": text}))


if __name__ == "__main__":
    main(json.loads(Path(sys.argv[1]).read_text()), Path(sys.argv[2]))
