"""What the tests of whole commands share."""

import re
import subprocess
import sys

import narravid

NARRATION = {
    "bread": "Knead the dough on the board.",
    "paint": "Dip the brushes in the paint.",
    "tyre": "Lift the wheel off the bike.",
}


def write_srt(path, cues):
    def stamp(seconds):
        minutes, milliseconds = divmod(round(seconds * 1000), 60_000)
        return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}".replace(".", ",")

    blocks = (
        f"{n}\n{stamp(a)} --> {stamp(b)}\n{text}\n\n" for n, (a, b, text) in enumerate(cues, 1)
    )
    path.write_text("".join(blocks), encoding="utf-8")


def command(*arguments):
    return [sys.executable, "-m", "narravid", *map(str, arguments)]


def run(*arguments, **options):
    """Run the command line, which never shows a traceback."""
    result = subprocess.run(command(*arguments), capture_output=True, text=True, **options)
    assert "Traceback" not in result.stderr, result.stderr
    return result


def flags(quick):
    return ["--encoder", quick["encoder"], "--skip", ",".join(quick["skip"])]


def work_done(capsys):
    """How many videos each stage ran on, from the progress lines since the last call."""
    lines = re.findall(r"^(\w+): (\d+)/\d+ videos in", capsys.readouterr().err, re.M)
    return {stage: int(count) for stage, count in lines}


def contents(corpus):
    """Everything that a corpus says of its videos, apart from where they lie."""
    with narravid.Corpus.open(corpus) as opened:
        features = dict(opened.all_features()) if opened.has_features else {}
        return {
            video.id: (
                video.status,
                video.duration,
                list(opened.clips([video.id])),
                features[video.id].tobytes() if video.id in features else None,
            )
            for video in opened.videos()
        }


def videos_of(corpus):
    with narravid.Corpus.open(corpus) as opened:
        return {video.id: video for video in opened.videos()}


def clips_of(corpus, *video_ids):
    with narravid.Corpus.open(corpus) as opened:
        return [(clip.start, clip.end, clip.text) for clip in opened.clips(video_ids or None)]
