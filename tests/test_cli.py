"""The command line's output, exit statuses and messages."""

import json
import os
import shutil
import subprocess
import sys

import pytest
from made_up import write_corpus
from support import flags, run

import narravid
from narravid.cli import main
from narravid.formats.catalogue import EXPORTERS, IMPORTERS
from narravid.studies.catalogue import STUDIES

TEXT_ONLY = ("--skip", "speech,features,qa")


@pytest.fixture
def call(capsys):
    """Like `run`, but in this process, which saves a second each time."""

    def call(*arguments):
        with pytest.raises(SystemExit) as stopped:
            main(list(map(str, arguments)))
        return subprocess.CompletedProcess(arguments, stopped.value.code, *capsys.readouterr())

    return call


@pytest.mark.parametrize("reaction", ["raise", "raise ImportError('half loaded') from None"])
def test_ctrl_c_while_the_libraries_load(tmp_path, reaction):
    (tmp_path / "cyclopts.py").write_text(
        "import signal\n"
        "try: signal.raise_signal(signal.SIGINT)\n"
        f"except KeyboardInterrupt: {reaction}\n"
    )
    result = run("status", "corpus", cwd=tmp_path)
    assert (result.returncode, result.stderr[:12]) == (130, "Interrupted.")


def test_next_to_nothing_loads_before_ctrl_c_is_caught():
    script = (
        "import importlib, sys; before = {*sys.modules};"
        "import narravid.cli; print(*sys.modules.keys() - before)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert sorted(loaded.split()) == ["narravid", "narravid.cli"]


def test_a_command_does_not_wait_for_pandas(tmp_path):
    corpus = write_corpus(tmp_path / "corpus", {"a": "train"})
    (tmp_path / "pandas.py").write_text("raise SystemExit('pandas was loaded')")
    assert run("remove", corpus, "a", cwd=tmp_path).stdout == "Removed 1 video\n"


def test_an_id_may_begin_with_a_hyphen(tmp_path, call):
    corpus = write_corpus(tmp_path, {"-89pdY1gc3b": "train", "b": "train"})
    assert "--jsn" in call("remove", corpus, "b", "--jsn").stderr
    removed = call("remove", corpus, "b", "-89pdY1gc3b", "--json").stdout
    assert sorted(json.loads(removed)) == ["-89pdY1gc3b", "b"]


@pytest.mark.parametrize(
    ("command", "table"), [("import", IMPORTERS), ("export", EXPORTERS), ("study", STUDIES)]
)
def test_help_lists_every_format_and_study(call, command, table):
    # A long list of choices is wrapped, also at hyphens.
    shown = "".join(call(command, "--help").stdout.replace("│", "").split())
    assert ",".join(table) in shown


@pytest.mark.skipif(not shutil.which("bash"), reason="bash is not on PATH")
def test_bash_completes_commands_flags_choices_and_paths(tmp_path, call):
    offers = {
        "se": "search serve",
        "train em": "embedding",
        "build --max-p": "--max-pause-seconds",
        "build --clips l": "lines",
        "build vi": "videos",
        "build videos --encoder vi": "videos",
        "export corpus web": "webdataset",
    }
    (tmp_path / "videos").mkdir()
    presses = (
        f"COMP_WORDS=(narravid {typed}) COMP_CWORD={len(typed.split())}; _narravid; "
        'echo "${COMPREPLY[*]}"'
        for typed in offers
    )
    script = "\n".join([call("completion", "bash").stdout, *presses])
    shell = subprocess.run(["bash"], input=script, cwd=tmp_path, capture_output=True, text=True)
    assert dict(zip(offers, shell.stdout.splitlines(), strict=True)) == offers


def test_help_loads_no_heavy_library():
    script = "import sys, narravid.cli.running; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout
    assert "cyclopts" in loaded
    assert not {"numpy", "torch", "lance", "av", "pydantic"} & set(loaded.split())
    assert "--max-pause-seconds" in run("build", "--help").stdout


def test_build_search_and_export(videos, tmp_path, quick, call):
    corpus = tmp_path / "corpus"
    built = run("build", videos, "-o", corpus, *flags(quick), "--json")
    assert (built.returncode, json.loads(built.stdout)["clips"]) == (0, 3)
    (hit,) = json.loads(call("search", corpus, "dough", "--by", "speech", "--json").stdout)
    assert hit.pop("score") > 0
    assert hit == {
        "video_id": "bread",
        "path": str(videos / "bread.mp4"),
        "start": 0.2,
        "end": 1.8,
        "text": "Knead the dough on the board.",
    }
    assert "bread  00:00.2-00:01.8  Knead" in call("search", corpus, "dough", "--by=speech").stdout
    assert call("export", corpus, "npy", tmp_path / "out").stdout == "Wrote 3 files\n"


def test_only_typed_flags_override_what_the_corpus_remembers(tmp_path, call):
    call("build", "-o", write_corpus(tmp_path / "corpus", {}), *TEXT_ONLY, "--clips", "lines")
    call("build", "-o", tmp_path / "corpus", *TEXT_ONLY, "--language", "English")
    settings = narravid.status(tmp_path / "corpus").settings
    assert (settings["clips"], settings["language"]) == ("lines", "en")


def test_exit_status_tells_some_failures_from_all(videos, tmp_path, call):
    (bad := videos / "[red]\x1b[2J.mp4").touch()
    some = call("build", videos, "-o", tmp_path / "some", *TEXT_ONLY)
    assert some.returncode == 3
    assert "[red]\ufffd[2J.mp4\n    empty_file" in some.stdout
    assert call("build", bad, "-o", tmp_path / "all", *TEXT_ONLY).returncode == 1


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        ("build videos", 2, "--output"),
        ("build nowhere -o corpus", 2, "cannot read nowhere"),
        ("build empty -o corpus", 1, "no videos found in empty"),
        ("build -o corpus", 1, "is not a corpus"),
        ("build videos -o videos/bread.srt/corpus", 1, "cannot write"),
        ("build videos -o corpus --skip sound", 2, "'speech', 'features' or 'qa'"),
        ("build videos -o corpus --language klingonese", 2, "unknown language"),
        ("build videos -o corpus --max-clip-seconds nan", 2, "max_clip_seconds cannot be nan"),
        ("build videos -o corpus --preset papers", 2, "did you mean paper?"),
        ("build videos -o corpus --encoder ./empty", 1, "has no config.json"),
        ("status empty", 1, "is not a corpus"),
        ("search empty  --by sound", 2, "sound"),
        ("export empty json out", 2, "jsonl"),
    ],
)
def test_a_mistake_gets_a_message(videos, tmp_path, monkeypatch, call, arguments, status, message):
    (tmp_path / "empty").mkdir()
    monkeypatch.chdir(tmp_path)
    result = call(*arguments.split(" "))
    assert (result.returncode, result.stdout) == (status, "")
    assert message in result.stderr
    assert not (tmp_path / "corpus").exists()


@pytest.mark.parametrize(
    ("choice", "model"), [((), "google/siglip2"), (("--encoder", "nobody/nothing"), "nobody/")]
)
def test_a_first_build_without_a_network_says_so(videos, tmp_path, choice, model):
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "hub")}
    result = run("build", videos, "-o", tmp_path / "corpus", *choice, env=offline)
    assert (result.returncode, result.stdout) == (1, "")
    assert f"cannot fetch the model {model}" in result.stderr


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_settings_file_reads_the_same_however_it_is_saved(tmp_path, encoding):
    config = tmp_path / "settings.toml"
    text = 'max-clip-seconds = 7\nclips = "lines"\nskip = ["speech", "features", "qa"]\n'
    config.write_text(text, encoding=encoding, newline="\r\n")
    corpus = write_corpus(tmp_path / "corpus", {})
    settings = narravid.build([], corpus, config=config, clips="sentences").settings
    assert (settings["max_clip_seconds"], settings["clips"]) == (7, "sentences")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("langauge = 'en'", "did you mean language?"),
        ("language = en", "not valid TOML.*line 1"),
        ("workers = -1", "workers cannot be -1"),
        ("workers = " + "[" * 5000, "not valid TOML"),
    ],
    ids=["misspelt", "unquoted", "out of range", "nested"],
)
def test_a_wrong_settings_file_is_refused(videos, tmp_path, text, message):
    (tmp_path / "settings.toml").write_text(text)
    with pytest.raises(narravid.UsageError, match=message):
        narravid.build(videos, tmp_path / "corpus", config=tmp_path / "settings.toml")


def test_a_cause_that_many_videos_share_hides_no_other(call, tmp_path):
    (videos := tmp_path / "videos").mkdir()
    for number in range(60):
        (videos / f"a{number}.mp4").touch()
    (videos / "z.mp4").write_text("no video")
    shown = call("build", videos, "-o", tmp_path / "corpus", *TEXT_ONLY).stdout
    assert (shown.count("empty_file"), shown.count("not_media")) == (1, 1)
    assert all(text in shown for text in ("and 57 more", "z.mp4", "--json lists all 61"))
