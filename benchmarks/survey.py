"""Time the commands, the Python API and the JSON API on five shapes of input.

    python benchmarks/survey.py DATA SCRATCH [--scale 0.2] [--inputs NAME...] [--without WORD...]

A command is a cold process. A call or a request is warm: the median of three after a first.
The inputs are made once, in SCRATCH.
"""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import ProxyHandler, Request, build_opener

from survey_inputs import makers

import narravid

NARRAVID = [sys.executable, "-m", "narravid"]
ROWS = ["--encoder", narravid.Settings().encoder, "--rate", 1]
QUERIES = ["washing a cut", "lifting a bar", "a bandage", "bending the knees"]
QUESTIONS = ["What is lifted?", "Who is there?", "What is washed?", "Where is the bar?"]


def commands(videos, corpus, video, out):
    return {
        "build": ["build", videos, "-o", corpus],
        "build, with nothing to do": ["build", videos, "-o", corpus],
        "status": ["status", corpus],
        "search": ["search", corpus, QUERIES[0]],
        "locate": ["locate", corpus, video, *QUERIES[:2]],
        "ask": ["ask", corpus, video, QUESTIONS[0]],
        "duplicates": ["duplicates", corpus],
        "export jsonl": ["export", corpus, "jsonl", out / "jsonl"],
        "export npy": ["export", corpus, "npy", out / "npy"],
        "export videofolder": ["export", corpus, "videofolder", out / "clips"],
        "export howto100m": ["export", corpus, "howto100m", out / "howto100m"],
        "import howto100m": ["import", out / "imported", "howto100m", out / "howto100m"],
        "import features": [
            "import",
            out / "imported",
            "features",
            out / "npy",
            *ROWS,
        ],
        "train embedding": ["train", "embedding", corpus, "-o", out / "embedding"],
        "train vqa": ["train", "vqa", corpus, "-o", out / "vqa"],
        "eval retrieval": ["eval", "retrieval", corpus, "--split", "all"],
        "eval vqa": ["eval", "vqa", corpus, "--split", "all"],
        "subset": ["subset", videos, "-o", out / "subset", "--hours", 2],
        "rebase": ["rebase", out / "subset"],
        "relocate": ["relocate", corpus, videos, out / "moved"],
    }


def seconds_of(function, *arguments):
    started = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - started


def warm_seconds(function):
    return statistics.median([seconds_of(function, number) for number in range(4)][1:])


def run(arguments):
    done = subprocess.run([*NARRAVID, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode not in (0, 3):
        sys.exit(done.stderr)
    if arguments[0] == "build":
        print(done.stderr, file=sys.stderr, end="")


def time_calls(corpus, video):
    calls = {
        "status": lambda n: narravid.status(corpus),
        "search": lambda n: narravid.search(corpus, QUERIES[n]),
        "locate": lambda n: narravid.locate(corpus, video, [QUERIES[n], QUERIES[n - 1]]),
        "ask": lambda n: narravid.ask(corpus, video, QUESTIONS[n]),
    }
    return {f"Python `{name}`": warm_seconds(call) for name, call in calls.items()}


def time_requests(corpus, video):
    def ask(path, body=None):
        data, kind = body and json.dumps(body).encode(), {"Content-Type": "application/json"}
        with build_opener(ProxyHandler({})).open(Request(f"{url}api/{path}", data, kind)) as reply:
            reply.read()

    requests = {
        "search": lambda n: ask(f"search?{urlencode({'q': QUERIES[n]})}"),
        "locate": lambda n: ask(f"videos/{video}/locate", {"steps": [QUERIES[n], QUERIES[n - 1]]}),
        "ask": lambda n: ask(f"videos/{video}/ask", {"question": QUESTIONS[n]}),
        "thumbnail": lambda n: ask(f"videos/{video}/thumbnail?t={n + 1}"),
    }
    started, command = time.perf_counter(), [*NARRAVID, "serve", corpus, "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().strip()
            requests["search"](0)
            first = {"`serve`, to its first search": time.perf_counter() - started}
            return first | {f"JSON `{name}`": warm_seconds(r) for name, r in requests.items()}
        finally:
            server.terminate()


def survey(videos, out, without):
    corpus, video = out / "corpus", min(videos.iterdir()).stem
    shutil.copytree(videos, out / "moved")
    if len(list(videos.iterdir())) == 1:  # one is needed to validate on
        without = [*without, "train"]
    seconds = {
        f"`{title}`": seconds_of(run, arguments)
        for title, arguments in commands(videos, corpus, video, out).items()
        if not any(word in title for word in without)
    }
    seconds |= time_calls(corpus, video) | time_requests(corpus, video)
    return seconds | {"`remove`": seconds_of(run, ["remove", corpus, video])}


def made_once(folder, make):
    if not folder.exists():
        shutil.rmtree(draft := folder.with_name("draft"), ignore_errors=True)
        draft.mkdir(parents=True)
        make(draft)
        draft.rename(folder)
    return folder


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("--scale", type=float, default=1.0)
    parser.add_argument("--inputs", nargs="*")
    parser.add_argument("--without", nargs="*", default=[])
    options = parser.parse_args()

    columns = {}
    for name, make in makers(options.data / "narrated", options.scale).items():
        if name in (options.inputs or [name]):
            videos = made_once(options.scratch / f"{name} x{options.scale:g}", make)
            with tempfile.TemporaryDirectory(dir=options.scratch) as out:
                columns[name] = survey(videos, Path(out), options.without)
            print(name, {k: round(v, 2) for k, v in columns[name].items()}, file=sys.stderr)
    print(f"| Seconds | {' | '.join(columns)} |\n|---|{'---|' * len(columns)}")
    for title in max(columns.values(), key=len):
        cells = (f"{column[title]:.3g}" if title in column else "" for column in columns.values())
        print(f"| {title} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
