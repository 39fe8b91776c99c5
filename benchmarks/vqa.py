"""Just Ask's experiment in small: the commands of docs/vqa.md, each with its processor time.

    python benchmarks/vqa.py DATA SCRATCH

DATA holds `msrvtt/` and `msvd_qa/`. The same call again resumes.
"""

import os
import shlex
import subprocess
import sys
from pathlib import Path

ENCODER = "google/siglip2-base-patch16-224"
COMMANDS = f"""
import msrvtt msrvtt DATA/msrvtt/videodatainfo.json
import msrvtt features DATA/msrvtt/siglip2 --encoder {ENCODER} --rate 1
build -o msrvtt --skip features --generator rules --answers-per-sentence 4 --min-round-trip 0
train vqa msrvtt -o vqa-t --triplets before-picture
train vqa msrvtt -o qa-t --triplets before-picture --question-only
eval vqa msrvtt --model vqa-t --against qa-t --triplets before-picture
import msvd msvd-qa DATA/msvd_qa --videos DATA/msvd_qa/videos
build -o msvd --skip speech,qa
eval vqa msvd
eval vqa msvd --model vqa-t --against qa-t
"""


def processor_seconds():
    times = os.times()
    return times.children_user + times.children_system


def main(data, scratch):
    scratch.mkdir(parents=True, exist_ok=True)
    for line in COMMANDS.strip().splitlines():
        print(f"\n$ narravid {line}", flush=True)
        arguments = [word.replace("DATA", str(data)) for word in shlex.split(line)]
        before = processor_seconds()
        subprocess.run([sys.executable, "-m", "narravid", *arguments], cwd=scratch, check=True)
        print(f"({processor_seconds() - before:.0f} s of processor time)", flush=True)
    print(f"\n{processor_seconds() / 60:.1f} core-minutes in all")


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
