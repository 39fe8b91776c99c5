"""Realign captions on chains of eight MSR-VTT clips, each chain standing for one video.

    python benchmarks/realignment.py MSRVTT [SPLIT]

MSRVTT holds `videodatainfo.json` and `siglip2/`, a file of features for each clip.
"""

import json
import random
import sys
from collections import defaultdict
from functools import cache
from pathlib import Path

import numpy as np

import narravid
from narravid.curation.visibility import Footage
from narravid.curation.yardsticks import Yardsticks
from narravid.models.checkpoints import find_checkpoint
from narravid.models.encoder import TextEncoder
from narravid.models.hardware import Hardware

CHAIN = 8
MAX_SHIFT_SECONDS = 5


def chains(folder, split):
    content = json.loads((folder / "videodatainfo.json").read_text())
    captions = defaultdict(list)
    for sentence in content["sentences"]:
        captions[sentence["video_id"]].append(sentence["caption"])
    draw = random.Random(0)
    ids = [video["video_id"] for video in content["videos"] if video["split"] == split]
    draw.shuffle(ids)
    for first in range(0, len(ids) - CHAIN + 1, CHAIN):
        chain = ids[first : first + CHAIN]
        rows = [np.load(folder / "siglip2" / f"{id}.npy") for id in chain]
        yield rows, [draw.choice(captions[id]) for id in chain]


def narration(texts, cuts, seconds, is_shifted, draw):
    for index, text in enumerate(texts):
        start, end = cuts[index : index + 2]
        half = (seconds or end - start) / 2
        middle = (start + end) / 2
        if is_shifted:
            is_later = index == 0 or (index < CHAIN - 1 and draw.random() < 0.5)
            depth = draw.uniform(0, MAX_SHIFT_SECONDS)
            middle = end + depth if is_later else start - depth
        half = min(half, middle, cuts[-1] - middle)
        yield narravid.Clip("chain", middle - half, middle + half, text, "en")


def measure(all_chains, yardsticks, encode, seconds, is_shifted):
    """The shares of captions that end up in their own clip, and that do not move at all."""
    draw, outcomes = random.Random(1), []
    for rows, texts in all_chains:
        cuts = np.cumsum([0, *map(len, rows)]).tolist()
        clips = list(narration(texts, cuts, seconds, is_shifted, draw))
        footage = Footage(np.concatenate(rows), 1.0, cuts[-1], yardsticks, encode)
        for index, seen in enumerate(footage.sight_sentences(clips)):
            is_home = cuts[index] <= (seen.start + seen.end) / 2 < cuts[index + 1]
            outcomes.append((is_home, seen.start == clips[index].start))
    return np.mean(outcomes, axis=0)


def main(folder, split="test"):
    encoder = TextEncoder(find_checkpoint(narravid.Settings.encoder), Hardware())
    one = cache(lambda text: encoder.encode([text])[0])
    setup = list(chains(Path(folder), split)), Yardsticks(encoder.encode_once)

    def encode(texts):
        return np.stack(list(map(one, texts)))

    print(f"{CHAIN * len(setup[0])} captions")
    for name, seconds in [("4 s", 4), ("as long as the clip", None)]:
        returned, _ = measure(*setup, encode, seconds, is_shifted=True)
        stayed, unmoved = measure(*setup, encode, seconds, is_shifted=False)
        print(f"{name}: shifted, {returned:.1%} return; unshifted, {stayed:.1%} stay in their clip")
        print(f"  and {unmoved:.1%} do not move at all")


if __name__ == "__main__":
    main(*sys.argv[1:])
