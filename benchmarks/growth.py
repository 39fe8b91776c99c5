"""How memory grows with a video's length, and time with a subtitle file's size.

    python benchmarks/growth.py SCRATCH

The videos are a still picture with a sentence of subtitles every 5 s, and a silent twin without.
Both go through speech detection, features and the index. Needs the `ffmpeg` command.
"""

import subprocess
import sys
import time
from pathlib import Path

from build_speed import run_measured

from narravid.narration.subtitles import read_subtitles


def write_subtitles(path, count, step):
    def stamp(seconds):
        return f"{int(seconds) // 3600:02}:{time.strftime('%M:%S', time.gmtime(seconds))},000"

    line = "Fold the dough over, and press it flat with both hands."
    cues = (
        f"{n + 1}\n{stamp(n * step)} --> {stamp((n + 1) * step)}\n{line}\n" for n in range(count)
    )
    path.write_text("\n".join(cues))


def write_videos(folder, hours):
    folder.mkdir(parents=True)
    minute, video = folder.parent / "minute.mkv", folder / "subtitled.mkv"
    sources = ["-f", "lavfi", "-i", "color=s=320x180:r=2", "-f", "lavfi", "-i", "anullsrc=r=16000"]
    ffmpeg = ["ffmpeg", "-v", "error", "-y"]
    subprocess.run([*ffmpeg, *sources, "-t", "60", "-c:a", "flac", minute], check=True)
    loop = ["-stream_loop", str(60 * hours - 1), "-i", minute, "-c", "copy"]
    subprocess.run([*ffmpeg, *loop, video], check=True)
    write_subtitles(video.with_suffix(".srt"), 720 * hours, 5)
    (folder / "silent.mkv").hardlink_to(video)


def main(scratch):
    for hours in (1, 10):
        write_videos(scratch / f"{hours}h", hours)
        corpus = scratch / f"{hours}h-corpus"
        _, peak = run_measured("build", scratch / f"{hours}h", "-o", corpus, "--skip", "qa")
        print(f"{hours} h: peak memory {peak / 1e9:.2f} GB")
    for megabytes in (1, 10):
        write_subtitles(path := scratch / "large.srt", 10_800 * megabytes, 1)
        started = time.perf_counter()
        read_subtitles(path)
        print(f"{path.stat().st_size / 1e6:.1f} MB of SRT: {time.perf_counter() - started:.2f} s")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
