"""Count the altered copies that `duplicates` finds, and the originals that it confuses.

    python benchmarks/duplicates.py VIDEOS SCRATCH

Needs the `ffmpeg` command. SCRATCH keeps the copies and their corpus between runs.
"""

import subprocess
import sys
from collections import Counter
from pathlib import Path

import narravid
from narravid.media import probe
from narravid.sources import find_videos

WATERMARK = (
    "drawtext=text=REUPLOAD TV:fontsize=h/10:fontcolor=white@0.8:box=1:boxcolor=red@0.6"
    ":x=w-tw-10:y=10"
)
ALTERATIONS = {
    "re-encoded": "fps=12",
    "resized": "scale=iw/2:ih/2",
    "letterboxed": "pad=iw:ih*4/3:0:(oh-ih)/2",
    "watermarked": WATERMARK,
    "trimmed": "null",
}


def write_copy(video, kind, path):
    duration = probe(video, print).duration
    span = ["-ss", f"{0.2 * duration:.2f}", "-t", f"{0.6 * duration:.2f}"] * (kind == "trimmed")
    filters = f"{ALTERATIONS[kind]},crop=trunc(iw/2)*2:trunc(ih/2)*2"
    encoding = ["-an", "-preset", "ultrafast", "-crf", "36" if kind == "re-encoded" else "26"]
    command = ["ffmpeg", "-v", "error", *span, "-i", video, "-vf", filters, *encoding, path]
    subprocess.run(command, check=True)


def main(folder, scratch):
    originals = [video.path for video in find_videos([folder], exclude=lambda _: False).videos]
    (scratch / "copies").mkdir(parents=True, exist_ok=True)
    copies = {}
    for video in originals:
        for kind in ALTERATIONS:
            path = scratch / "copies" / f"{video.stem} {kind}.mp4"
            copies[path] = video, kind
            if not path.exists():
                write_copy(video, kind, path)
    narravid.build([*originals, *copies], scratch / "corpus", skip="speech,qa")
    groups = [set(map(Path, group)) for group in narravid.duplicates(scratch / "corpus")]
    found = Counter(
        kind for path, (video, kind) in copies.items() if any({path, video} <= g for g in groups)
    )
    for kind in ALTERATIONS:
        print(f"{kind}: {found[kind]} of {len(originals)}")
    print("false groups:", sum(len(group & set(originals)) > 1 for group in groups))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]).resolve())
