"""The papers' audits: draw pairs and triplets to be labelled blind, then score the labels.

    python benchmarks/audit.py draw CORPUS FOLDER
    python benchmarks/audit.py score FOLDER LABELS.csv

`draw` takes every pair, and 100 triplets from before the filters and from after them. It writes
shuffled contact sheets, which show no score and no verdict, and a key. Each rater adds
FOLDER/rater-NAME.txt with a line "number label" for each item. A pair is `visible` or
`hidden`; a triplet is `right`, `malformed` or `unrelated`. `score` takes the majority, and writes
labels that hold a digest of each text and not the text.
"""

import csv
import json
import random
import sys
import textwrap
from collections import Counter
from functools import cache
from pathlib import Path

from PIL import Image, ImageDraw

import narravid
from narravid.digests import digest
from narravid.media import sample_frames

SAMPLE = 100
PER_SHEET = 4
FRAMES = 4
WIDTH, HEIGHT, TEXT_HEIGHT = 300, 200, 44


def items_of(corpus):
    draw = random.Random(0)
    pairs = [clip for clip in corpus.clips() if clip.visibility is not None]
    triplets = list(corpus.triplets(with_rejected=True))
    kept = [triplet for triplet in triplets if not triplet.rejection]
    before, after = (draw.sample(pool, min(SAMPLE, len(pool))) for pool in (triplets, kept))
    items = [
        {
            "kind": "pair",
            "video_id": clip.video_id,
            "span": (clip.shown_start, clip.shown_end),
            "digest": digest(clip.text),
            "text": f"PAIR  {clip.text}",
            "samples": ["pairs"] + ["kept pairs"] * clip.visible,
        }
        for clip in pairs
    ] + [
        {
            "kind": "triplet",
            "video_id": t.video_id,
            "span": (t.start, t.end),
            "digest": digest(t.question, t.answer),
            "text": f"TRIPLET  Q: {t.question}  A: {t.answer}",
            "samples": ["before filters"] * (t in before) + ["after filters"] * (t in after),
        }
        for t in triplets
        if t in before or t in after
    ]
    draw.shuffle(items)
    return items


@cache
def frames_of(video):
    scale = min(WIDTH / video.width, HEIGHT / video.height)
    size = {"width": int(video.width * scale), "height": int(video.height * scale)}
    return list(sample_frames(video.path, video.duration, rate=2, report=print, **size))


def draw_sheets(corpus, folder):
    with narravid.Corpus.open(corpus) as opened:
        items, videos = items_of(opened), {video.id: video for video in opened.videos()}
    Path(folder).mkdir(parents=True)
    Path(folder, "key.json").write_text(json.dumps(items))
    for first in range(0, len(items), PER_SHEET):
        sheet = Image.new("RGB", (FRAMES * WIDTH, PER_SHEET * (HEIGHT + TEXT_HEIGHT)), "white")
        for place, item in enumerate(items[first : first + PER_SHEET]):
            top, (start, end) = place * (HEIGHT + TEXT_HEIGHT), item["span"]
            text = textwrap.fill(f"#{first + place}  {item['text']}", 150)
            ImageDraw.Draw(sheet).text((4, top + 4), text, "black", font_size=16)
            frames = frames_of(videos[item["video_id"]])
            for index in range(FRAMES):
                second = start + (index + 0.5) / FRAMES * (end - start)
                frame = Image.fromarray(frames[min(int(2 * second), len(frames) - 1)])
                sheet.paste(frame, (index * WIDTH, top + TEXT_HEIGHT))
        sheet.save(Path(folder, f"sheet-{first // PER_SHEET:02}.png"))


def score(folder, out):
    items = json.loads(Path(folder, "key.json").read_text())
    raters = [
        dict(map(str.split, path.read_text().splitlines()))
        for path in sorted(Path(folder).glob("rater-*.txt"))
    ]
    tallies, unanimous = {}, 0
    with Path(out).open("w", newline="") as file:
        labels = csv.writer(file, lineterminator="\n")
        labels.writerow(["kind", "video_id", "digest", "label"])
        for number, item in enumerate(items):
            ((label, votes),) = Counter(rater[str(number)] for rater in raters).most_common(1)
            if 2 * votes <= len(raters):  # no majority: at least it is not right
                label = "malformed" if item["kind"] == "triplet" else "hidden"
            unanimous += votes == len(raters)
            labels.writerow([item["kind"], item["video_id"], item["digest"], label])
            for sample in item["samples"]:
                tallies.setdefault(sample, Counter())[label] += 1
    for sample, tally in sorted(tallies.items()):
        print(f"{sample} ({tally.total()}): {dict(tally.most_common())}")
    print(f"{len(raters)} raters agree on {unanimous} of {len(items)} items")


if __name__ == "__main__":
    {"draw": draw_sheets, "score": score}[sys.argv[1]](*sys.argv[2:])
