"""How fast `narravid serve` answers on a large corpus, through HTTP, text encoding included.

    python benchmarks/serve_speed.py CORPUS

CORPUS is one that scale.py has made. No query is asked twice.
"""

import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import numpy as np
import psutil
from scale_data import new_queries

from narravid import Corpus
from narravid.query.features import videos_with_rows

SEARCHES, CLIENTS = 200, 20


def report(name, milliseconds):
    median, slow, slowest = np.percentile(milliseconds, [50, 95, 100])
    print(f"{name:<28} median {median:5.0f} ms, 95th percentile {slow:5.0f}, most {slowest:5.0f}")


def measure(address, server, ids):
    opener, queries = build_opener(ProxyHandler({})), new_queries()

    def timed(path, **query):
        """An error status raises, and so ends the benchmark."""
        started = time.perf_counter()
        with opener.open(f"{address}api/{path}?{urlencode(query)}") as response:
            assert json.load(response).get("items") != [], (path, query)
        return 1000 * (time.perf_counter() - started)

    print(f"The first overview took another {timed('overview') / 1000:.1f} s")
    for by, count in (("both", SEARCHES), ("picture", SEARCHES // 4), ("speech", SEARCHES // 4)):
        before = sum(server.cpu_times())
        report(f"search by {by}", [timed("search", q=next(queries), by=by) for _ in range(count)])
        print(f"{'':<28} {1000 * (sum(server.cpu_times()) - before) / count:.0f} ms of CPU each")
    report("more like this", [timed("similar", video=id, start=40, end=44) for id in ids])
    report("overview", [timed("overview") for _ in ids])
    report("list of videos", [timed("videos", offset=offset) for offset in range(20)])
    report("a video's clips", [timed(f"videos/{id}/clips", limit=1000) for id in ids])

    started, batch = time.perf_counter(), [next(queries) for _ in range(SEARCHES)]
    with ThreadPoolExecutor(CLIENTS) as clients:
        times = list(clients.map(lambda query: timed("search", q=query), batch))
    report(f"search, {CLIENTS} clients at once", times)
    print(f"{len(times) / (time.perf_counter() - started):.1f} searches a second, and no error")
    print(f"The server holds {server.memory_info().rss / 1e9:.1f} GB")


def main(corpus):
    with Corpus.open(corpus) as opened:
        ids = sorted(videos_with_rows(opened, [opened.stream]))[:20]
    command = [sys.executable, "-m", "narravid", "serve", corpus, "--port", "0"]
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().strip()
            print(f"The server started in {time.perf_counter() - started:.1f} s")
            measure(address, psutil.Process(server.pid), ids)
        finally:
            server.terminate()


if __name__ == "__main__":
    main(sys.argv[1])
