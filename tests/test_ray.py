"""`--ray`, on a real cluster of two nodes on loopback."""

import json
import logging
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial

import numpy as np
import psutil
import pytest
from loopback_ray import loopback_cluster
from support import NARRATION, contents, flags, videos_of, write_srt
from synthetic import write_video

import narravid
from narravid.models.cache import cached_folder
from narravid.runner.pool import Pool

# Ray forks only to start its programs.
pytestmark = [
    pytest.mark.xdist_group("ray"),
    pytest.mark.filterwarnings("ignore:lance is not fork"),
]

SMALL = {"crop": 32, "max_short_side": 40, "fps": 2, "stride": 1, "progress": False}

# What the nodes' workers run as they start. A test's `fault` runs before the 70th frame.
WORKERS_HOOK = """
import logging, os, pathlib, time
import narravid.media as media, narravid.runner.spool as spool

spool._RECORDS_AT_ONCE = 1
node, notes, real = os.environ["NODE"], pathlib.Path({notes!r}), media.sample_frames

def wait_for(name):
    while not (notes / name).exists():
        time.sleep(0.1)

def frames(path, *arguments, **options):
    (notes / node).write_text(os.environ["CUDA_VISIBLE_DEVICES"])
    for number, frame in enumerate(real(path, *arguments, **options)):
        if number == 70:
            {fault}
        yield frame

media.sample_frames = frames
"""

# The command line, for which every video is long enough to go through scratch files.
THROUGH_FILES = """
import narravid.cli, narravid.runner.run
narravid.runner.run.LONG_VIDEO_SECONDS = 10
narravid.cli.main()
"""


@pytest.fixture(scope="module")
def hooks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hooks")
    (folder / "sitecustomize.py").write_text(
        "import os\n"
        f"if 'NARRAVID_THREADS' in os.environ and os.path.exists({str(folder / 'hook')!r}):\n"
        f"    exec(open({str(folder / 'hook')!r}).read())\n"
    )
    return folder


@pytest.fixture(scope="module")
def cluster(hooks):
    pytest.importorskip("ray")
    with loopback_cluster() as cluster:
        path = os.pathsep.join([str(hooks), *sys.path])
        cluster.join = lambda name, **has: cluster.add_node(NODE=name, PYTHONPATH=path, **has)
        cluster.join("head", gpus=1)
        cluster.second = cluster.join("second")
        yield cluster


@pytest.fixture
def fault(hooks, tmp_path):
    """Workers leave notes in `tmp_path`: a file for each node that has decoded something."""

    def install(statement, *, at_start=""):
        code = WORKERS_HOOK.format(notes=str(tmp_path), fault=statement)
        (hooks / "hook").write_text(code + at_start)

    yield install
    (hooks / "hook").unlink()


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    for seconds, (name, text) in enumerate(NARRATION.items(), 80):
        write_video(folder / f"{name}.mp4", seconds, fps=1)
        write_srt(folder / f"{name}.en.srt", [(n, n + 2, text) for n in range(0, 70, 20)])
    return folder


@pytest.fixture(scope="module")
def assert_as_local(library, quick, tmp_path_factory):
    local = tmp_path_factory.mktemp("local")
    narravid.build(library, local, **quick, workers=1, device="cpu")

    def check(corpus):
        found, expected = contents(corpus), contents(local)
        assert found.keys() == expected.keys() == NARRATION.keys()
        for id, (*facts, clips, features) in found.items():
            assert facts == ["ok", expected[id][1]]
            for clip, other in zip(clips, expected[id][2], strict=True):
                assert clip.id == other.id
                assert clip.visibility == pytest.approx(other.visibility, abs=0.01)
            rows = [np.frombuffer(rows, np.float16) for rows in (features, expected[id][3])]
            np.testing.assert_allclose(*rows, atol=0.01)
        assert {path.suffix for path in (corpus / "tables").iterdir()} == {".lance"}

    return check


def start_build(cluster, library, corpus, quick):
    arguments = ["build", library, "-o", corpus, *flags(quick), "--ray", cluster.address, "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    command = [sys.executable, "-c", THROUGH_FILES, *map(str, arguments), "--device=cpu"]
    return subprocess.Popen(command, text=True, start_new_session=True, **pipes)


def wait_until(condition):
    for _ in range(3000):
        if condition():
            return
        time.sleep(0.1)
    pytest.fail("waited in vain")


def test_a_build_on_both_nodes_equals_a_local_one(
    cluster, library, quick, fault, assert_as_local, tmp_path, caplog
):
    fault("wait_for('head'); wait_for('second'); logging.getLogger('narravid').warning(node)")
    narravid.build(library, tmp_path / "corpus", **quick, ray=cluster.address)
    assert_as_local(tmp_path / "corpus")
    assert [(tmp_path / node).read_text() for node in ("head", "second")] == ["0", ""]
    warnings = [r.message for r in caplog.records if r.levelno == logging.WARNING]
    assert (len(warnings), set(warnings)) == (3, {"head", "second"})


def test_a_subset_equals_a_local_one(cluster, library, tmp_path):
    (empty := tmp_path / "empty.mp4").touch()
    results = []
    for folder, ray in [(tmp_path / "local", ""), (tmp_path / "cluster", cluster.address)]:
        card = narravid.subset([library, empty], folder, fraction=1, ray=ray, workers=2, **SMALL)
        sizes = {path.name: path.stat().st_size for path in folder.rglob("*.mp4")}
        results.append((card.hours, card.losses, (folder / "sampled.txt").read_text(), sizes))
    assert results[1] == (*results[0][:3], pytest.approx(results[0][3], rel=0.05))
    assert len(results[1][3]) == 3


def test_a_killed_node_loses_and_doubles_nothing_and_a_new_one_is_used(
    cluster, library, quick, fault, assert_as_local, tmp_path
):
    fault(
        "(notes / 'stuck').touch() if node == 'second' else wait_for('stuck'); wait_for('newcomer')"
    )
    build = start_build(cluster, library, tmp_path / "corpus", quick)
    try:
        wait_until(lambda: (tmp_path / "stuck").exists() or build.poll() is not None)
        cluster.kill_node(cluster.second)
        cluster.second = cluster.join("newcomer")
        output, messages = build.communicate(timeout=300)
    finally:
        build.kill()
    assert (build.returncode, json.loads(output)["videos"]) == (0, 3), messages
    assert "Lost the node" in messages
    assert_as_local(tmp_path / "corpus")


def test_ctrl_c_ends_the_workers_and_keeps_what_is_done(cluster, library, quick, fault, tmp_path):
    def workers():
        return [p for p in cluster.processes() if "workers.child" in " ".join(cmdline(p))]

    def cmdline(process):
        with suppress(psutil.Error):
            return process.cmdline()
        return []

    fault("(notes / 'stuck').touch(); wait_for('ever')")
    build = start_build(cluster, library, tmp_path / "corpus", quick)
    try:
        wait_until(lambda: (tmp_path / "stuck").exists() or build.poll() is not None)
        stuck = workers()
        reached = {
            address.ip
            for process in [psutil.Process(build.pid), *cluster.processes()]
            for connection in process.net_connections()
            for address in filter(None, [connection.laddr, connection.raddr])
        }
        os.killpg(build.pid, signal.SIGINT)
        messages = build.communicate(timeout=300)[1]
    finally:
        build.kill()
    assert (build.returncode, "Traceback" in messages) == (130, False), messages
    assert narravid.status(tmp_path / "corpus").clips == 12
    assert stuck
    wait_until(lambda: not any(map(cmdline, stuck)))
    assert reached <= {"127.0.0.1", "::ffff:127.0.0.1"}


def test_a_video_that_crashes_or_hangs_its_decoder_fails_alone(
    cluster, library, quick, fault, tmp_path, monkeypatch
):
    # The deadline is cut short for one video's features, so a loaded machine fails no other.
    from narravid.runner.cluster.pool import ClusterPool

    def submit(pool, function, deadline, on_signal, files, submit=ClusterPool.submit):
        hangs = files[0].stem == "tyre" and "encode_frames" in repr(function)
        return submit(pool, function, 2 if hangs else deadline, on_signal, files)

    monkeypatch.setattr(ClusterPool, "submit", submit)
    fault(
        "path.stem == 'paint' and os.kill(os.getpid(), 11); path.stem == 'tyre' and wait_for('x')"
    )
    narravid.build(library, tmp_path / "corpus", **quick, ray=cluster.address, workers=1)
    videos = videos_of(tmp_path / "corpus")
    assert videos["bread"].status == "ok"
    assert videos["paint"].cause.startswith("crashed: the worker died (Segmentation fault")
    assert videos["tyre"].cause == "timed_out: not finished after 2 s"


def test_a_node_without_the_videos_fails_none(cluster, library, quick, fault, tmp_path):
    blind = (
        "def stat(path, real=pathlib.Path.stat, **options):\n"
        "    return real(path.with_name('gone') if path.suffix == '.mp4' else path, **options)\n"
        "pathlib.Path.stat, os.access = stat, lambda *_: False\n"
    )
    fault("pass", at_start=blind)
    with pytest.raises(narravid.NarravidError, match=r"the node \S+ cannot read .*\.mp4"):
        narravid.build(library, tmp_path / "corpus", **quick, ray=cluster.address, workers=1)
    assert narravid.status(tmp_path / "corpus").by_status["pending"] == 3


@pytest.mark.parametrize(
    ("name", "stand_in", "message"),
    [
        ("code_digest", lambda: "other", "has another version of narravid"),
        ("_new_folder", lambda scratch: scratch / "not shared", "cannot write to"),
    ],
)
def test_an_unfit_node_is_refused(cluster, library, tmp_path, monkeypatch, name, stand_in, message):
    monkeypatch.setattr(f"narravid.runner.cluster.crew.{name}", stand_in)
    with pytest.raises(narravid.NarravidError, match=message):
        narravid.subset(library, tmp_path, count=1, ray=cluster.address, workers=1, **SMALL)


def test_a_full_cluster_is_refused_and_the_callers_connection_stays(
    cluster, library, tmp_path, monkeypatch
):
    import ray

    monkeypatch.setattr("narravid.runner.cluster.crew._TICKS_FOR_ROOM", 1)
    with ray.init(cluster.address):
        held = ray.util.placement_group([{"CPU": 1}] * 2)
        assert held.wait(300)
        wait_until(lambda: not ray.available_resources().get("CPU"))
        with pytest.raises(narravid.NarravidError, match="no node of the Ray cluster has a free"):
            narravid.subset(library, tmp_path, count=1, ray="auto", **SMALL)
        assert ray.is_initialized()


def test_a_nodes_gpus_are_dealt_out_to_its_workers(tmp_path):
    # Each waits for the other, so both workers are busy at once.
    script = f'cd "{tmp_path}"; touch $$; until [ $(ls | wc -l) = 2 ]; do sleep 0.1; done'
    ask = partial(subprocess.getoutput, f"{script}; echo $CUDA_VISIBLE_DEVICES")
    with Pool(2, gpus=["3", "5"]) as pool:
        assert {call.result() for call in [pool.submit(ask, 300, print) for _ in "ab"]} == {
            "3",
            "5",
        }


def test_a_wrong_address_or_a_missing_extra_touches_nothing(library, tmp_path, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(narravid.NarravidError, match="no Ray cluster answers"):
            narravid.build(library, tmp_path / "out", ray=f"127.0.0.1:{closed.getsockname()[1]}")
    for address in ["local", "ray://127.0.0.1:10001", "127.0.0.1:port"]:
        with pytest.raises(narravid.UsageError, match="HOST:PORT"):
            narravid.build(library, tmp_path / "out", ray=address)
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(narravid.NarravidError, match=r"pip install '\.\[ray\]'"):
        narravid.subset(library, tmp_path / "out", count=1, ray="auto")
    assert not (tmp_path / "out").exists()


def test_two_machines_may_convert_at_once_where_locks_are_not_shared(tmp_path, monkeypatch):
    def fill(draft):
        (draft / "first half").touch()
        monkeypatch.setattr(socket, "gethostname", lambda: "another")
        cached_folder("models", "key", lambda other: (other / "whole").touch())
        (draft / "second half").touch()

    monkeypatch.setenv("NARRAVID_CACHE", str(tmp_path))
    monkeypatch.setattr("portalocker.lock", lambda *_: None)
    assert [path.name for path in cached_folder("models", "key", fill).iterdir()] == ["whole"]
