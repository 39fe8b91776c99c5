"""No crash, kill or full disk loses a corpus, and no video can stop the others."""

import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time

import portalocker
import psutil
import pytest
from made_up import write_corpus
from support import NARRATION, command, contents, flags, run, videos_of, write_srt
from synthetic import write_video

import narravid
from narravid.corpus import CorpusWriter

# Runs the command line and dies by SIGKILL at the nth step of a commit, or counts the steps.
KILLED_IN_A_COMMIT = """
import atexit, itertools, os, sys, lance
from narravid.cli import main
steps, fatal = itertools.count(1), int(sys.argv[1])
def deadly(function):
    def step(*arguments, **options):
        result = function(*arguments, **options)
        if next(steps) == fatal:
            os.kill(os.getpid(), 9)
        return result
    return step
lance.write_dataset, os.fsync = deadly(lance.write_dataset), deadly(os.fsync)
for name in ("delete", "create_scalar_index", "cleanup_old_versions"):
    setattr(lance.LanceDataset, name, deadly(getattr(lance.LanceDataset, name)))
atexit.register(lambda: print(next(steps) - 1))
main(sys.argv[2:])
"""


class Update:
    """A build that adds two videos to a corpus and changes a third, and its unbroken result."""

    def __init__(self, folder, quick):
        self.videos, self.before, self.flags = folder / "videos", folder / "before", flags(quick)
        for seconds, (name, text) in enumerate(NARRATION.items(), 40):
            write_video(self.videos / f"{name}.mp4", seconds)
            write_srt(self.videos / f"{name}.en.srt", [(0.2, 1.8, text)])
        narravid.build(self.videos / "bread.mp4", self.before, **quick)
        write_video(self.videos / "bread.mp4", 7)
        unbroken = self.copy(folder)
        started = time.monotonic()
        counted = subprocess.run(self.command(unbroken, fatal_step=0), capture_output=True)
        self.seconds = time.monotonic() - started
        self.steps = int(counted.stdout.split()[-1])
        self.expected = contents(unbroken)

    def copy(self, folder):
        return shutil.copytree(self.before, folder / "corpus")

    def command(self, corpus, fatal_step=None):
        arguments = ["build", str(self.videos), "-o", str(corpus), *self.flags]
        if fatal_step is None:
            return command(*arguments)
        # Only the driver commits, so a second worker would add nothing but time.
        return [
            sys.executable,
            "-c",
            KILLED_IN_A_COMMIT,
            str(fatal_step),
            *arguments,
            "--workers=1",
        ]

    def check_that_it_resumes(self, corpus):
        if (corpus / "narravid.json").exists():
            contents(corpus)
            narravid.search(corpus, "dough", by="speech")
        narravid.build(self.videos, corpus, encoder=self.flags[1], skip=self.flags[3], workers=1)
        assert contents(corpus) == self.expected
        assert narravid.search(corpus, "brushes")[0].video_id == "paint"
        assert_no_litter(corpus)


def assert_no_litter(corpus):
    import lance

    names = {path.name for path in corpus.iterdir()}
    assert names == {"narravid.json", "readers.lock", "tables", "writer.lock"}
    versions = json.loads((corpus / "narravid.json").read_text())["versions"]
    assert {path.stem for path in (corpus / "tables").iterdir()} == set(versions)
    for folder in (corpus / "tables").iterdir():
        table = lance.dataset(folder)
        assert [version["version"] for version in table.versions()] == [versions[folder.stem]]
        used = {file.path for part in table.get_fragments() for file in part.data_files()}
        assert {path.name for path in (folder / "data").iterdir()} == used
        assert not list(folder.rglob(".tmp*"))


@pytest.fixture(scope="module")
def update(tmp_path_factory, quick):
    return Update(tmp_path_factory.mktemp("update"), quick)


@pytest.mark.parametrize("seed", range(10))
def test_a_kill_at_any_moment(update, tmp_path, seed):
    corpus = update.copy(tmp_path) if seed % 2 else tmp_path / "corpus"
    build = psutil.Popen(update.command(corpus), stderr=subprocess.DEVNULL)
    time.sleep(random.Random(seed).uniform(0.2, 0.9) * update.seconds)
    workers = build.children(recursive=True)
    build.kill()
    build.wait()
    psutil.wait_procs(workers, timeout=2)
    update.check_that_it_resumes(corpus)
    assert not [w for w in workers if w.is_running() and w.status() != psutil.STATUS_ZOMBIE]


@pytest.mark.parametrize("seed", range(10))
def test_a_kill_in_the_middle_of_a_commit(update, tmp_path, seed):
    corpus = update.copy(tmp_path)
    step = 1 + int((seed + random.Random(seed).random()) / 10 * update.steps)
    assert subprocess.run(update.command(corpus, fatal_step=step)).returncode == -signal.SIGKILL
    update.check_that_it_resumes(corpus)


def test_ctrl_c(update, tmp_path):
    corpus = update.copy(tmp_path)
    build = subprocess.Popen(
        update.command(corpus), stderr=subprocess.PIPE, text=True, start_new_session=True
    )
    next(line for line in build.stderr if line.startswith("Sentences"))
    os.killpg(build.pid, signal.SIGINT)
    assert build.communicate()[1].strip() == "Interrupted. Run the same command to continue."
    assert build.returncode == 130
    status = narravid.status(corpus)
    assert (status.clips, status.by_status["pending"]) == (3, 3)
    update.check_that_it_resumes(corpus)


@pytest.mark.parametrize("blocks", [0, 4, 12])
def test_a_full_disk(update, tmp_path, blocks):
    corpus = update.copy(tmp_path)
    limited = ["sh", "-c", f'ulimit -f {blocks} && exec "$@"', "sh", *update.command(corpus)]
    result = subprocess.run(limited, capture_output=True, text=True)
    assert "Traceback" not in result.stderr
    assert result.returncode == 1
    assert "cannot write the corpus" in result.stderr
    update.check_that_it_resumes(corpus)


@pytest.fixture
def faulty_decoder(tmp_path, monkeypatch):
    """Has workers run a statement in place of decoding paint.mp4."""

    def install(statement):
        (tmp_path / "sitecustomize.py").write_text(
            "import os, time, narravid.media as media\n"
            "real = media.sample_frames\n"
            "def faulty(path, *arguments, **options):\n"
            f"    if path.stem == 'paint': {statement}\n"
            "    return real(path, *arguments, **options)\n"
            "media.sample_frames = faulty\n"
        )
        monkeypatch.syspath_prepend(tmp_path)

    return install


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("time.sleep(1000)", "timed_out: not finished after 11 s"),
        ("os.kill(os.getpid(), 11)", "crashed: the worker died (Segmentation fault"),
        ("raise MemoryError('no room')", "crashed: MemoryError: no room"),
    ],
)
def test_a_decoder_fault_fails_one_video_until_the_next_run(
    videos, tmp_path, quick, faulty_decoder, fault, cause
):
    corpus = tmp_path / "corpus"
    faulty_decoder(fault)
    status = narravid.build(videos, corpus, **quick, deadline_seconds=6, workers=1)
    assert status.by_status["ok"] == 2
    assert videos_of(corpus)["paint"].cause.startswith(cause)
    (tmp_path / "sitecustomize.py").unlink()
    assert narravid.build(videos, corpus, **quick).by_status["ok"] == 3


def test_finished_work_is_committed_while_another_video_hangs(
    videos, tmp_path, quick, faulty_decoder
):
    faulty_decoder("time.sleep(1000)")
    corpus = tmp_path / "corpus"
    arguments = command("build", videos, "-o", corpus, *flags(quick), "--workers", 2)
    build = subprocess.Popen(arguments, env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)})
    try:
        for _ in range(60):
            time.sleep(1)
            if (corpus / "narravid.json").exists() and narravid.status(corpus).encoder:
                break
        assert contents(corpus)["tyre"][3] is not None
        second = run("build", "-o", corpus)
        assert second.returncode == 1
        assert f"being written by process {build.pid}" in second.stderr
    finally:
        build.kill()
        build.wait()


def test_a_reader_keeps_its_snapshot_through_a_build(update, tmp_path):
    corpus = update.copy(tmp_path)
    with narravid.Corpus.open(corpus) as reader:
        subprocess.run(update.command(corpus), check=True)
        assert len(reader.features("bread")) == 40
    update.check_that_it_resumes(corpus)


def test_many_small_commits_are_compacted(update, tmp_path):
    corpus = update.copy(tmp_path)
    with CorpusWriter.open(corpus) as writer:
        for number in range(30):
            writer.put_source(narravid.records.Source(f"video{number}"))
            writer.commit()
        writer.tidy()
    assert len(list((corpus / "tables" / "sources.lance" / "data").iterdir())) == 1
    assert narravid.status(corpus).videos == 31


def test_a_newer_format_is_refused_and_left_alone(update, tmp_path):
    manifest = update.copy(tmp_path) / "narravid.json"
    manifest.write_text(newer := '{"format": 2, "settings": "of a new shape"}')
    for action in (narravid.status, lambda corpus: narravid.build(update.videos, corpus)):
        with pytest.raises(narravid.CorpusError, match=r"format 2.*upgrade narravid"):
            action(manifest.parent)
    assert manifest.read_text() == newer


def test_a_file_system_without_locks_is_read_and_exported_to_but_holds_no_writer(
    tmp_path, monkeypatch
):
    def refuse(*_):
        raise portalocker.LockException("Function not implemented")

    corpus = write_corpus(tmp_path / "corpus", {"a": "train"})
    monkeypatch.setattr(portalocker, "lock", refuse)
    narravid.export(corpus, "jsonl", tmp_path / "out")
    assert len((tmp_path / "out" / "clips.jsonl").read_text().splitlines()) == 20
    with pytest.raises(narravid.CorpusError, match="does not support locks"):
        narravid.remove(corpus, ["a"])
