"""Time subsets, random clips and clip export beside the stock ways, on the same videos.

    python benchmarks/subset_speed.py DATA [FOLDER]

DATA holds FOLDER, by default `narrated/`. The stock ways need the `ffmpeg` command and decord.
Each side gets every core, and narravid's times include starting it. Nothing else should run.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import decord
import numpy as np
import torch

import narravid
from narravid.formats.exporters.cutting import clip_encoding
from narravid.formats.exporters.options import Cutting
from narravid.media import Encoding, conforms, probe
from narravid.media.copied_sound import is_plain_aac
from narravid.media.encoded_sound import AAC_BITS_PER_CHANNEL, AAC_OPTIONS
from narravid.media.files import audio_stream, open_media
from narravid.subsets.dataset import augment, clip_indices
from narravid.subsets.settings import Target
from narravid.workers import available_cores

# Many of the other videos are animations with long still stretches.
CAMERA = ("fitness_rows", "fitness_deadlifts", "cooking_")
CLIPS_PER_VIDEO = 12
TARGET = Target()


@dataclass
class Timing:
    wall: float
    cpu: float


def timed(work, *arguments):
    started, cpu = time.perf_counter(), sum(os.times()[:4])
    work(*arguments)
    return Timing(time.perf_counter() - started, sum(os.times()[:4]) - cpu)


def run(*command):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return done.stderr


def our_command(*arguments):
    run(sys.executable, "-m", "narravid", *arguments)


def ffmpeg_each(commands):
    """One at a time for each core."""
    with ThreadPoolExecutor(available_cores()) as pool:
        return list(pool.map(lambda flags: run("ffmpeg", "-nostdin", *flags), commands))


def megabytes(folder):
    return sum(path.stat().st_size for path in folder.rglob("*.mp4")) / 1e6


def print_row(work, stock, ours, note):
    ratios = f"{stock.wall / ours.wall:.2f}× | {stock.cpu / ours.cpu:.2f}×"
    times = " | ".join(f"{side.wall:.1f} s ({side.cpu:.1f} CPU)" for side in (stock, ours))
    print(f"| {work} | {times} | {ratios} | {note} |", flush=True)


def recipe(shape):
    width, height = Encoding().size_for(shape.width, shape.height)
    return f"scale={width}:{height},format=yuv420p,fps=30:start_time=0"


def similarities(shapes, folder):
    """Each file's SSIM to its source at the same size and rate."""
    count = "settb=1/30,setpts=N"
    reports = ffmpeg_each(
        [
            *("-i", path, "-i", next(folder.rglob(f"{path.stem}.mp4")), "-lavfi"),
            f"[0:V:0]{recipe(shape)},{count}[a];[1:v]{count}[b];[b][a]ssim=shortest=1",
            *("-an", "-f", "null", "-"),
        ]
        for path, shape in shapes.items()
    )
    return [float(re.search(r"SSIM .* All:([\d.]+)", report)[1]) for report in reports]


def compare_subsets(label, shapes, stock, ours):
    stock.mkdir()
    encoder = ("-an", "-c:v", "libx264", "-crf", TARGET.crf)
    commands = [
        ("-i", path, "-map", "0:V:0", "-vf", recipe(shape), *encoder, stock / f"{path.stem}.mp4")
        for path, shape in shapes.items()
    ]
    timings = (
        timed(ffmpeg_each, commands),
        timed(our_command, "subset", *shapes, "-o", ours, "--count", len(shapes)),
    )
    theirs, own = (similarities(shapes, folder) for folder in (stock, ours))
    minutes = sum(shape.duration for shape in shapes.values()) / 60
    print_row(
        f"`subset`, {label}: {len(shapes)} videos, {minutes:.1f} min",
        *timings,
        f"SSIM {np.mean(own):.4f} (least {min(own):.4f}) "
        f"against {np.mean(theirs):.4f} ({min(theirs):.4f})",
    )


def read_with_decord(paths):
    """V-JEPA's way of reading. The crop is ours, which is quicker than V-JEPA's."""
    random = np.random.default_rng(0)
    for path in paths * CLIPS_PER_VIDEO:
        reader = decord.VideoReader(str(path), num_threads=1)
        indices = clip_indices(len(reader), TARGET.clip_frames, TARGET.stride, random)
        augment(reader.get_batch(indices).asnumpy(), len(indices), TARGET.crop, random)


def read_with_dataset(subset):
    torch.manual_seed(0)
    dataset = narravid.ClipDataset(subset)
    for index in list(range(len(dataset))) * CLIPS_PER_VIDEO:
        dataset[index]


def compare_reading(label, stock, ours):
    paths = sorted(stock.iterdir())
    print_row(
        f"Random clips in one process, {label}: {len(paths) * CLIPS_PER_VIDEO} clips",
        timed(read_with_decord, paths),
        timed(read_with_dataset, ours),
        f"{megabytes(ours):.1f} MB against {megabytes(stock):.1f} MB",
    )


def encoder_flags(path):
    """narravid's own settings, down to copying the sound where it does."""
    settings = {"c:v": "libx264", "pix_fmt": "yuv420p", **clip_encoding(Cutting()).x264_options}
    with open_media(path) as container:
        if (audio := audio_stream(container)) is None or is_plain_aac(audio):
            settings["c:a"] = "copy"
        else:
            bits = AAC_BITS_PER_CHANNEL * min(2, audio.channels)
            settings |= {"c:a": "aac", "b:a": bits, **AAC_OPTIONS}
    return [part for name, value in settings.items() for part in (f"-{name}", value)]


def accurate_cuts(corpus, folder):
    for video in corpus.videos():
        flags = encoder_flags(video.path)
        for clip in corpus.clips([video.id]):
            yield (
                *("-ss", clip.start, "-i", video.path, "-t", round(clip.end - clip.start, 6)),
                *("-map", "0:V:0", "-map", "0:a:0?", *flags, "-movflags", "+faststart"),
                folder / f"{clip.id}.mp4",
            )


def compare_exports(label, paths, corpus, stock, ours):
    """The clips are the sentences of the videos' own narration."""
    narravid.build(paths, corpus, skip="features,qa", progress=False)
    stock.mkdir()
    with narravid.Corpus.open(corpus) as opened:
        commands = list(accurate_cuts(opened, stock))
    print_row(
        f"Clip export, {label}: {len(commands)} clips",
        timed(ffmpeg_each, commands),
        timed(our_command, "export", corpus, "videofolder", ours),
        f"{megabytes(ours):.1f} MB against {megabytes(stock):.1f} MB",
    )


def needing_work(paths):
    """The shapes of the videos that a subset would keep but cannot copy, longest first."""
    shapes = {path: probe(path, print) for path in paths if not conforms(path, Encoding())}
    kept = (path for path, s in shapes.items() if min(s.width, s.height) >= TARGET.smallest_side)
    return {path: shapes[path] for path in sorted(kept, key=lambda path: -shapes[path].duration)}


def main(folder, scratch):
    torch.set_num_threads(1)
    videos = [path for path in sorted(folder.iterdir()) if path.suffix != ".srt"]
    print("| Work | Stock | narravid | Ratio | By CPU time | narravid's files against stock |")
    print("|---|---|---|---|---|---|")
    groups = {"camera": [path for path in videos if path.name.startswith(CAMERA)], "all": videos}
    for label, paths in groups.items():
        if paths:
            stock, ours = scratch / f"stock-{label}", scratch / label
            compare_subsets(label, needing_work(paths), stock, ours)
            compare_reading(label, stock, ours)
            cuts = scratch / f"stock-clips-{label}", scratch / f"clips-{label}"
            compare_exports(label, paths, scratch / "corpus", *cuts)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1], *(sys.argv[2:] or ["narrated"])), Path(scratch))
