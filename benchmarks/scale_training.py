"""What training the default embedding takes on a corpus: start-up, a step, and memory.

    python benchmarks/scale_training.py CORPUS

The text encoder is left out. It takes the same for a text in any corpus, and on a CPU so long that
it would hide all else. Start-up lasts until the first step, and includes the first validation.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from unittest.mock import patch

STEPS = 30
WARM_UP = 4


def drop_from_memory(folder):
    """Or a small corpus would be read from the system's cache, and only a large one from disk."""
    for path in filter(Path.is_file, folder.rglob("*")):
        with path.open("rb") as file:
            os.fsync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def measure(corpus):
    """In a process of its own, so that the peak of memory is training's."""
    drop_from_memory(Path(corpus))
    command = [sys.executable, __file__, str(corpus)]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def main(corpus, scratch):
    started, starts = time.perf_counter(), []
    from training_tools import without_text_encoder

    import narravid
    from narravid.training.learner import Learner
    from narravid.training.schedule import Schedule

    def step(*arguments, real=Learner.step):
        starts.append((time.perf_counter(), time.process_time()))
        return real(*arguments)

    without_text_encoder(scratch)
    with (
        patch.object(Learner, "step", step),
        patch.object(Schedule, "validates_after", lambda _, done: done == STEPS),
    ):
        trained = narravid.train(
            "embedding", corpus, scratch / "model", steps=STEPS, progress=False
        )
    # The last steps have nothing left to read.
    first, last = starts[WARM_UP], starts[-2]
    count = STEPS - 2 - WARM_UP
    # getrusage would count the parent's memory too.
    peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())
    return {
        "videos": trained.videos,
        "start-up, s": starts[0][0] - started,
        "start-up, CPU s": starts[0][1],
        "a step, s": (last[0] - first[0]) / count,
        "a step, CPU s": (last[1] - first[1]) / count,
        "peak memory, GB": int(peak[1]) * 1024 / 1e9,
    }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        print(json.dumps(main(sys.argv[1], Path(folder))))
