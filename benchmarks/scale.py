"""Time and memory on HowTo100M-shaped data, at two sizes.

    python benchmarks/scale.py SCRATCH [--videos 10000 100000] [--rows import upkeep ...]

SCRATCH/data/ keeps what scale_data.py makes. SCRATCH/corpus-N is made anew by the row `import`, and
otherwise kept. The two sizes take 20 GB. Commands run as new processes, and their memory is the
peak of all their processes together. Nothing else should run meanwhile.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter, defaultdict
from contextlib import suppress
from dataclasses import dataclass
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import psutil
import scale_data
from scale_data import ENCODER, LINES

DEMO_VIDEO = Path(__file__).parent.parent / "demo" / "videos" / "tea.mp4"
HOWTO100M_IDS = 1_238_791


@dataclass
class Run:
    seconds: float
    peak_bytes: int
    output: str
    messages: str

    def figures(self, name):
        yield f"{name}, s", self.seconds
        yield f"{name}, GB", self.peak_bytes / 1e9


def python(*arguments):
    command, peak = [sys.executable, *map(str, arguments)], 0
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as messages:
        started = time.perf_counter()
        process = psutil.Popen(command, stdout=output, stderr=messages)
        while process.returncode is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            with suppress(subprocess.TimeoutExpired, psutil.TimeoutExpired):
                process.wait(0.1)
        seconds = time.perf_counter() - started
        output.seek(0)
        messages.seek(0)
        run = Run(seconds, peak, output.read(), messages.read())
    if process.returncode:
        raise RuntimeError(f"{command} ended with status {process.returncode}:\n{run.messages}")
    return run


def narravid(*arguments):
    return python("-m", "narravid", *arguments)


def import_features(corpus, path):
    return narravid("import", corpus, "features", path, "--encoder", ENCODER, "--rate", 1)


def importing(data, corpus):
    shutil.rmtree(corpus, ignore_errors=True)
    run = narravid("import", corpus, "howto100m", data)
    yield from run.figures("Import the list and captions")
    yield "Import, lines a second", int(data.name) * LINES / run.seconds
    run = import_features(corpus, data / "features")
    yield from run.figures("Import features, index, find copies")
    yield "Of that, finding copies, s", float(re.search(r"Dup.* in ([\d.]+) s", run.messages)[1])


def storage(data, corpus):
    sizes = Counter()
    for file in filter(Path.is_file, (corpus / "tables").glob("*.lance/**/*")):
        table, part, *_ = file.relative_to(corpus / "tables").parts
        name = re.match("[a-z]+", table)[0] + (" indexes" if part == "_indices" else "")
        sizes[name] += file.stat().st_size
    return ((f"On disk: {name}, MB", size / 1e6) for name, size in sorted(sizes.items()))


def upkeep(data, corpus):
    python(Path(__file__).with_name("scale_ledger.py"), corpus)
    yield from narravid("build", "-o", corpus).figures("build with nothing to do")
    with tempfile.TemporaryDirectory() as folder:
        narravid("build", DEMO_VIDEO, "-o", Path(folder, "warm-up"))
        alone = narravid("build", DEMO_VIDEO, "-o", Path(folder, "corpus"))
    added = narravid("build", DEMO_VIDEO, "-o", corpus)
    yield from added.figures("Add one video, with loading and running the models")
    yield "That less the same video in a new corpus, s", added.seconds - alone.seconds
    runs = sorted((narravid("status", corpus) for _ in range(3)), key=lambda run: run.seconds)
    yield from runs[1].figures("status, the median of three")
    yield from narravid("remove", corpus, DEMO_VIDEO).figures("Remove it")


def search(data, corpus):
    look_ups = python(Path(__file__).with_name("scale_search.py"), corpus)
    yield from json.loads(look_ups.output).items()
    for by in ("speech", "both"):
        run = narravid("search", corpus, "add the onion", "--by", by)
        yield from run.figures(f"search --by {by}, as a command")


def training(data, corpus):
    import scale_training

    return ((f"Training: {name}", value) for name, value in scale_training.measure(corpus).items())


def duplicates(data, corpus):
    run = narravid("duplicates", corpus, "--json")
    yield from run.figures("duplicates, as a command")
    found = set(map(frozenset, json.loads(run.output)))
    planted = set(map(frozenset, json.loads((data / "copies.json").read_text())))
    yield "Copies planted", len(planted)
    yield "Copies found", len(found & planted)
    yield "False groups", len(found - planted)


def export(data, corpus):
    with tempfile.TemporaryDirectory(dir=corpus.parent) as out:
        yield from narravid("export", corpus, "parquet", out).figures("export parquet")


def draw(scratch):
    """The site is on loopback. A list of one id shows what starting the downloader takes."""
    if not (listed := scratch / "data" / "HowTo100M_v1.csv").exists():
        scale_data.write_list(listed, scale_data.video_ids(HOWTO100M_IDS, np.random.default_rng(0)))
    asked = []

    class Site(SimpleHTTPRequestHandler):
        def translate_path(self, path):
            asked.append(time.perf_counter())
            return str(DEMO_VIDEO)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as site, tempfile.TemporaryDirectory() as out:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        template = f"http://127.0.0.1:{site.server_port}/{{id}}.mp4"
        scale_data.write_list(lone := Path(out, "one.csv"), ["abcdefghijk"])
        for ids, path in [(1, lone), (HOWTO100M_IDS, listed)]:
            asked.clear()
            started, options = time.perf_counter(), ["--count", 1, "--address-template", template]
            narravid("subset", path, "-o", Path(out, str(ids)), *options)
            yield f"subset of {ids:,} ids, until it asks for a video, s", asked[0] - started
        site.shutdown()


ROWS = {"import": importing} | {
    row.__name__: row for row in (storage, search, duplicates, export, training, upkeep)
}


def shown(value):
    if not isinstance(value, int | float):
        return "" if value is None else str(value)
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def print_table(results, sizes):
    print(f"\n| Work | {' | '.join(f'{videos:,} videos' for videos in sizes)} | Ratio |")
    print("|---" * (len(sizes) + 2) + "|")
    for name, by_size in results.items():
        values = [by_size.get(videos) for videos in sizes]
        has_ratio = len(values) > 1 and all(
            isinstance(value, int | float) and value for value in values
        )
        ratio = f"{values[-1] / values[0]:.2f}×" if has_ratio else ""
        print(f"| {name} | {' | '.join(map(shown, values))} | {ratio} |")


def main(scratch, sizes, rows):
    results, failures = defaultdict(dict), 0

    def record(videos, row, *arguments):
        """A row that fails does not cost the others' figures."""
        nonlocal failures
        try:
            for name, value in row(*arguments):
                results[name][videos] = value
                print(f"{videos:>9,} videos  {name}: {shown(value)}", flush=True)
        except Exception as error:
            failures += 1
            print(f"{videos:>9,} videos  {row.__name__} FAILED: {error!r}", flush=True)

    (scratch / "data").mkdir(parents=True, exist_ok=True)
    if "draw" in rows:
        record(sizes[-1], draw, scratch)
    for videos in sizes if set(rows) & ROWS.keys() else ():
        data, corpus = scratch / "data" / str(videos), scratch / f"corpus-{videos}"
        if not data.exists():
            scale_data.write_data(data, videos)
        for name, row in ROWS.items():
            if name in rows or (row is importing and not corpus.exists()):
                record(videos, row, data, corpus)
    print_table(results, sizes)
    return bool(failures)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("--videos", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--rows", nargs="+", choices=[*ROWS, "draw"], default=[*ROWS, "draw"])
    given = parser.parse_args()
    sys.exit(main(given.scratch.resolve(), given.videos, given.rows))
