"""Running a page's blocks in order, in the current folder."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

import narravid
from manual.checks import ROOT
from narravid.cli import main

# Any other program could install something, or reach beyond this machine.
_PROGRAMS = ("cat", "cp", "curl", "head", "ls", "mv")
_CLUSTER = re.compile(r"--ray\b|\bray ?=")
_FILE_NAME = re.compile(r"# ([\w-]+\.toml)\n")


def follow(page, addresses):
    """`addresses` has, for each that a page may name, that of the test's own server."""
    names = {"narravid": narravid}
    for block in page.blocks:
        if block.not_run_because:
            continue
        try:
            assert not _CLUSTER.search(block.text), "no test joins a cluster: mark it as not run"
            if block.language == "sh":
                for words in block.commands():
                    _run([_redirected(word, addresses) for word in words])
            elif block.language == "python":
                assert "://" not in block.text, "an address: mark the block as not run"
                exec(block.compiled(), names)
            elif named := _FILE_NAME.match(block.text):
                Path(named[1]).write_text(block.text, encoding="utf-8")
        except Exception as error:
            error.add_note(f"in the block at {page.path}:{block.line}")
            raise


def _redirected(word, addresses):
    for named, own in addresses.items():
        if word.startswith(named):
            return own + word.removeprefix(named)
    assert "://" not in word, f"no stand-in for {word}: mark the block as not run"
    return word


def _run(words):
    print("$", shlex.join(words))
    program, *arguments = words
    if program == "narravid":
        with pytest.raises(SystemExit) as exit:
            main(arguments)
        assert exit.value.code == 0, f"{shlex.join(words)} gave exit status {exit.value.code}"
    elif program == "export":
        os.environ.update(argument.split("=", 1) for argument in arguments)
    elif program == "python" and arguments[0].startswith("benchmarks/"):
        assert (ROOT / arguments[0]).is_file()  # it would take minutes
    else:
        assert program in _PROGRAMS, f"{program} is not run in tests: mark the block as not run"
        strict = ["--fail", "--noproxy", "*"] if program == "curl" else []
        subprocess.run([program, *strict, *arguments], check=True)
