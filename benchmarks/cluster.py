"""Measure what `--ray` costs, and how fast the driver can commit what workers send it.

    python benchmarks/cluster.py DATA [FOLDER]

DATA holds FOLDER, a folder of videos, `narrated_tuning` unless given. The cluster is on loopback,
with a node for each core. Nothing else should run meanwhile.
"""

import pickle
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from concurrent.futures import Future
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

import numpy as np

from narravid import ledger
from narravid.corpus import CorpusWriter
from narravid.models.hardware import Hardware
from narravid.records import BLOCK_ROWS, Clip, FeatureBlock, FileState, Media, Shape, Source, Stream
from narravid.runner.choosing import open_pool
from narravid.runner.cluster.connection import connected
from narravid.runner.run import Runner, expect
from narravid.runner.stage import Job, Stage, perform
from narravid.workers import available_cores

ROOT = Path(__file__).parent.parent
sys.path.append(str(ROOT / "tests"))
from loopback_ray import loopback_cluster  # noqa: E402

ROUNDS = 3
# HowTo100M's means, and the default encoder's width.
SECONDS, LINES, WIDTH = 390, 110, 768
VIDEOS, PRETENDED_WORKERS, CALLS = 5000, 1000, 1000


def build_seconds(videos, corpus, *options):
    command = [sys.executable, "-m", "narravid", "build", videos, "-o", corpus, "--device=cpu"]
    started = time.perf_counter()
    run = subprocess.run(
        [*command, f"--workers={available_cores()}", *options], capture_output=True
    )
    if run.returncode:
        sys.exit(run.stderr.decode())
    return time.perf_counter() - started


def compare_builds(videos, scratch):
    """The cluster is up only for its own runs, so its idle processes count against it."""
    build_seconds(ROOT / "demo" / "videos", scratch / "warm-up")  # converts the models
    local, on_ray = [], []
    for round in range(ROUNDS):
        local.append(build_seconds(videos, scratch / f"local-{round}"))
        with loopback_cluster() as cluster:
            for _ in range(available_cores()):
                cluster.add_node()
            on_ray.append(build_seconds(videos, scratch / f"ray-{round}", "--ray", cluster.address))
    for title, times in [("Local", local), ("--ray", on_ray)]:
        print(f"{title}: {', '.join(f'{seconds:.1f} s' for seconds in times)}")
    print(f"Overhead: {statistics.mean(on_ray) / statistics.mean(local) - 1:.1%}\n")


def media(job):
    return [Media("0" * 32, Shape(SECONDS, 640, 360, True, None))]


def clips(job):
    text = "so now we fold the dough in half and press it down, time {}"
    return [Clip(job.source.id, 3.5 * n, 3.5 * n + 3, text.format(n), "en") for n in range(LINES)]


def features(job):
    rows = np.random.default_rng(0).normal(size=(SECONDS, WIDTH)).astype(np.float16)
    return [FeatureBlock(n, rows[n : n + BLOCK_ROWS]) for n in range(0, SECONDS, BLOCK_ROWS)]


class InstantWorkers:
    """Workers that take no time. The driver still pickles each call and unpickles its result."""

    size = PRETENDED_WORKERS

    def __init__(self, stage):
        self._result = pickle.dumps(perform(stage, Job(Source("video"), {})))

    def begin(self, most, *, runs_model):
        pass

    def submit(self, function, *_):
        pickle.dumps(function)
        future = Future()
        future.set_result(pickle.loads(self._result))
        return future


def add_videos(writer):
    for number in range(VIDEOS):
        writer.put_source(Source(f"video{number}", file=FileState(f"/videos/{number}.mp4", 1, 1)))


def commit_rates(scratch):
    """Each stage with its reading of inputs, and the indexing and compaction that end it."""
    stream, needs = Stream("made-up", "1"), {ledger.MEDIA: Media}
    stages = [
        (Stage(ledger.MEDIA, "Opening", media, "1"), 1),
        (Stage(ledger.CLIPS, "Clips", clips, "1", needs), LINES),
        (Stage(ledger.features_of(stream), "Features", features, "1", needs), SECONDS),
    ]
    print(f"| Stage, {VIDEOS:,} videos | Videos a second | Rows a second |\n|---|---|---|")
    with CorpusWriter.open(scratch / "rates", create=True) as writer:
        add_videos(writer)
        writer.use_stream(stream)
        expect(writer, [stage for stage, _ in stages])
        for stage, rows in stages:
            workers = nullcontext(InstantWorkers(stage))
            with patch("narravid.runner.run.open_pool", return_value=workers):
                started = time.perf_counter()
                Runner(writer, 0, 60, shows_progress=False).run([stage])
            rate = VIDEOS / (time.perf_counter() - started)
            print(f"| {stage.title} | {rate:,.0f} | {rate * rows:,.0f} |")


def dispatch_rate(scratch):
    """Calls that do nothing, through real actors, which compete with the driver for the cores."""
    with loopback_cluster() as cluster:
        for _ in range(available_cores()):
            cluster.add_node()
        with connected(cluster.address), open_pool(0, Hardware(), scratch, on_cluster=True) as pool:
            pool.begin(available_cores(), runs_model=False)
            for _ in range(2):  # the first round starts the workers
                started, cpu = time.perf_counter(), time.process_time()
                for future in [pool.submit(int, 60, print) for _ in range(CALLS)]:
                    future.result()
            seconds, cpu = time.perf_counter() - started, time.process_time() - cpu
    print(f"\nEmpty calls through Ray: {CALLS / seconds:,.0f} a second,", end=" ")
    print(f"and {1000 * cpu / CALLS:.2f} ms of the driver's CPU time each")


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "lance is not fork")  # Ray forks only to start its programs
    with tempfile.TemporaryDirectory() as folder:
        compare_builds(Path(sys.argv[1], *(sys.argv[2:] or ["narrated_tuning"])), Path(folder))
        commit_rates(Path(folder))
        dispatch_rate(Path(folder))
