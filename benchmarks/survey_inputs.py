"""Inputs of five shapes, cut and looped from real narrated videos by the `ffmpeg` command."""

import subprocess

from narravid.media import probe

TALKS = ["firstaid_cut", "fitness_deadlifts", "firstaid_nose", "fitness_rows"]
H264 = ["-c:v", "libx264", "-preset", "veryfast"]
AV1 = ["-c:v", "libsvtav1", "-preset", "11", "-svtav1-params", "lp=2"]


def ffmpeg(*arguments):
    command = ["ffmpeg", "-v", "error", "-y", *map(str, arguments)]
    subprocess.run(command, check=True, capture_output=True)


def looped(sources, folder, *, each, size, rate, codec, seconds):
    """`each` seconds of every source, over and over. No work is saved by the repeats."""
    inputs = [part for source in sources for part in ("-t", each, "-i", source)]
    fitted = [f"[{n}:v:0]scale={size},setsar=1,fps={rate}[v{n}]" for n in range(len(sources))]
    joined = "".join(f"[v{n}][{n}:a:0]" for n in range(len(sources)))
    graph = ";".join([*fitted, f"{joined}concat=n={len(sources)}:a=1"])
    ffmpeg(*inputs, "-filter_complex", graph, *codec, "-pix_fmt", "yuv420p", folder / "once.mp4")
    loop = ["-stream_loop", -1, "-i", folder / "once.mp4", "-t", seconds, "-c", "copy"]
    ffmpeg(*loop, folder / "long.mp4")
    (folder / "once.mp4").unlink()


def short_ones(narrated, folder, count):
    """Pieces of five seconds."""
    videos = [path for path in sorted(narrated.glob("*.mp4")) if probe(path, print).has_audio]
    cuts = [(v, at) for v in videos for at in range(0, int(probe(v, print).duration) - 5, 5)]
    for video, at in sorted(cuts, key=lambda cut: cut[1])[:count]:
        piece = ["-ss", at, "-t", 5, "-i", video, "-vf", "scale=-2:240", *H264]
        ffmpeg(*piece, folder / f"{video.stem}-{at}.mp4")


def makers(narrated, scale):
    """A function that fills a folder, for each input's name. `scale` shrinks the large ones."""
    talks = [narrated / f"{name}.mp4" for name in TALKS]
    sharp = {"sources": talks[:2], "each": 10, "size": "1920:1080", "seconds": 600 * scale}
    hour = {"each": 50, "size": "640:360", "rate": 30, "codec": H264, "seconds": 3600 * scale}
    return {
        "10 s": lambda folder: ffmpeg("-i", talks[1], "-t", 10, *H264, folder / "one.mp4"),
        "200 short": lambda folder: short_ones(narrated, folder, round(200 * scale)),
        "1 h 360p": lambda folder: looped(talks, folder, **hour),
        "10 min 1080p60": lambda folder: looped(folder=folder, rate=60, codec=H264, **sharp),
        "10 min AV1": lambda folder: looped(folder=folder, rate=30, codec=AV1, **sharp),
    }
