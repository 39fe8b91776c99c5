"""The stock way to do a build's work, as each library's own documentation shows it.

It is given every advantage that needs no skill: batches, all cores, models that are already
converted, and our choice of answers for free. It finds no word times and checks no question.
Features are also made in the fastest way off the shelf: PyAV, and OpenVINO at its defaults.

    python benchmarks/stock.py TASK.json RESULTS_FOLDER
"""

import json
import subprocess
import sys
import time
import warnings
from collections import Counter
from itertools import islice
from pathlib import Path

import narravid.models  # noqa: F401  (turns off the libraries' telemetry)

# isort: split
import av
import numpy as np
import openvino
import torch
import transformers
from faster_whisper import WhisperModel

FRAMES_AT_ONCE = 16
QUESTIONS_AT_ONCE = 32
SIDE = 224
NOT_CAMERA_SECONDS = Counter()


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


def timed_videos(task, stage):
    """The videos. The time spent on those that are not camera footage is noted."""
    for video in task["videos"]:
        started = time.perf_counter()
        yield video
        if not video["is_camera"]:
            NOT_CAMERA_SECONDS[stage] += time.perf_counter() - started


@torch.inference_mode()
def features(task, out):
    model = transformers.AutoModel.from_pretrained(task["encoder"], dtype=torch.float32)
    processor = transformers.AutoImageProcessor.from_pretrained(task["encoder"])
    for video in timed_videos(task, "features"):
        rows = [
            model.get_image_features(**processor(frames, return_tensors="pt")).pooler_output
            for frames in batches(frames_of(video), FRAMES_AT_ONCE)
        ]
        np.save(out / f"{video['id']}.npy", torch.cat(rows).numpy())


def convert_to_openvino(task, out):
    tower = transformers.AutoModel.from_pretrained(task["encoder"]).vision_model
    example = torch.zeros(1, 3, SIDE, SIDE)
    model = openvino.convert_model(tower, example_input=example, input=[-1, 3, SIDE, SIDE])
    openvino.save_model(model, out / "tower.xml")


def decoded_frames(video):
    """The first frame from each half second on, scaled by FFmpeg, with SigLIP's pixel values."""
    with av.open(video["path"]) as container:
        stream, due = container.streams.video[0], 0.5
        stream.thread_type = "AUTO"
        for frame in container.decode(stream):
            if frame.time >= due:
                picture = frame.to_ndarray(width=SIDE, height=SIDE, format="rgb24")
                yield picture.transpose(2, 0, 1) / np.float32(127.5) - 1
                due += 1


def openvino_features(task, out):
    tower = openvino.compile_model(out / "tower.xml", "CPU")
    for video in timed_videos(task, "openvino_features"):
        for frames in batches(decoded_frames(video), FRAMES_AT_ONCE):
            tower(np.stack(frames))


def transcribe(model, path):
    return " ".join(segment.text for segment in model.transcribe(path)[0])


def speech(task, out):
    model = WhisperModel(task["whisper"], compute_type="int8", cpu_threads=task["cores"])
    for video in task["videos"]:
        if video["needs_speech"]:
            transcribe(model, video["path"])
    return model


@torch.inference_mode()
def questions(task, out):
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(task["generator"])
    tokenizer = transformers.AutoTokenizer.from_pretrained(task["generator"])
    for prompts in batches(task["prompts"], QUESTIONS_AT_ONCE):
        inputs = tokenizer(prompts, padding=True, return_tensors="pt")
        tokenizer.batch_decode(model.generate(**inputs, num_beams=4, max_new_tokens=32))


def main(task, out):
    warnings.simplefilter("ignore")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    seconds, returned = {}, {}
    convert_to_openvino(task, out)
    for stage in (openvino_features, speech, features, questions):
        started = time.perf_counter()
        returned[stage] = stage(task, out)
        seconds[stage.__name__] = time.perf_counter() - started
    seconds |= {f"camera {name}": seconds[name] - s for name, s in NOT_CAMERA_SECONDS.items()}
    text = transcribe(returned[speech], task["recording"])
    (out / "results.json").write_text(json.dumps({"seconds": seconds, "text": text}))


if __name__ == "__main__":
    main(json.loads(Path(sys.argv[1]).read_text()), Path(sys.argv[2]))
