"""Made-up files of HowTo100M's shape, as `narravid import` takes them.

    python benchmarks/scale_data.py OUT VIDEOS

    narravid import CORPUS howto100m OUT
    narravid import CORPUS features OUT/features --encoder google/siglip2-base-patch16-224 --rate 1

A video has 110 lines of about 4 s, whose words follow Zipf's law. Every tenth video has 400 feature
rows, and `copies.json` lists the pairs of those that share their footage. 100,000 videos take 7 GB.

The rows have the mean and the covariance of real ones, from `msrvtt/siglip2/` in the folder that
NARRAVID_TEST_DATA names. So a real query meets them as it would meet real footage.
"""

import base64
import csv
import json
import os
import sys
from itertools import product
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

ENCODER = "google/siglip2-base-patch16-224"
LINES, SECONDS, ONE_WITH_FEATURES_IN = 110, 400, 10

# The commonest words of speech, in order. "you" is in a quarter of the lines.
FILLERS = (  # noqa: SIM905
    "the you and to a it i of that this so is in we going just have on now your with can like"
).split()
VERBS = (  # noqa: SIM905
    "add cut put mix take pour turn press fold stir hold pull place remove paint glue wash dry "
    "chop slice sand drill screw measure tie wrap spread fill lift bend"
).split()
THINGS = (  # noqa: SIM905
    "water oil paper dough onion butter sugar flour egg wood garlic pan bowl knife board brush "
    "wire tyre wheel fabric thread needle yarn ribbon soil seed pot leaf rope tape hammer nail "
    "pipe tile wall door shelf engine battery filter chicken rice pasta tomato cheese lemon "
    "cake cream hair bead clay candle bottle box card ladder hose chain pedal blanket"
).split()

_SYLLABLES = ["".join(pair) for pair in product("bdfgklmnprstvz", "aiou")]
_MADE_UP = ["".join(parts) for count in (2, 3) for parts in product(_SYLLABLES, repeat=count)]
_WORDS = pa.array([*FILLERS, *VERBS, *THINGS, *_MADE_UP])
_VIDEOS_PER_TASK = 52
_VIDEOS_AT_ONCE = 500
_MEAN_SCENE_SECONDS = 7
# How much of the real rows' variance a row owes to each of these.
_VARIANCE = {"subject": 0.35, "video": 0.2, "scene": 0.35, "row": 0.1}


def write_data(folder, videos, seed=0):
    """The folder appears whole."""
    draft = folder.with_name(f".{folder.name}")
    (draft / "features").mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(seed)
    ids = video_ids(videos, random)
    groups = [ids[first : first + _VIDEOS_AT_ONCE] for first in range(0, videos, _VIDEOS_AT_ONCE)]
    write_list(draft / "HowTo100M_v1.csv", ids)
    tasks = range(videos // _VIDEOS_PER_TASK + 1)
    names = (f"{n}\t{VERBS[n % len(VERBS)]} the {THINGS[n % len(THINGS)]} {n}\n" for n in tasks)
    (draft / "task_ids.csv").write_text("".join(names))
    with (draft / "caption.json").open("w") as file:
        for number, group in enumerate(groups):
            file.write(("," if number else "{") + json.dumps(_captions(group, random))[1:-1])
        file.write("}")
    footage, copies = Footage(random), []
    for group in groups:
        own = group[::ONE_WITH_FEATURES_IN]
        rows = [footage.new() for _ in own]
        if len(own) > 1:
            rows[-1] = footage.copy_of(rows[0])
            copies.append([own[0], own[-1]])
        for id, values in zip(own, rows, strict=True):
            np.save(draft / "features" / f"{id}.npy", values.astype(np.float16))
    (draft / "copies.json").write_text(json.dumps(copies))
    draft.rename(folder)


def video_ids(count, random):
    """Like YouTube's, and in no order."""
    text = base64.urlsafe_b64encode(random.bytes(9 * count)).decode()
    return [text[first : first + 11] for first in range(0, len(text), 12)]


def write_list(path, ids):
    with path.open("w", newline="") as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(["video_id", "category_1", "category_2", "rank", "task_id"])
        for number, id in enumerate(ids):
            task, rank = divmod(number, _VIDEOS_PER_TASK)
            table.writerow([id, f"Category {task % 12}", f"Topic {task % 129}", rank + 1, task])


def _captions(ids, random):
    shape = len(ids), LINES
    ends = np.concatenate([[0], random.integers(3, 13, shape).cumsum()])
    chances = np.cumsum(1 / np.arange(1, len(_WORDS) + 1))
    words = _WORDS.take(chances.searchsorted(random.random(ends[-1]) * chances[-1]))
    texts = pc.binary_join(pa.ListArray.from_arrays(ends, words), " ").to_pylist()
    # Lines overlap a little, as those of recognised speech do.
    start = (np.arange(LINES) + random.uniform(0, 0.5, shape)) * (SECONDS - 3) / LINES
    end = np.minimum(start + random.uniform(3, 5, shape), SECONDS)
    spans = zip(ids, start.round(2).tolist(), end.round(2).tolist(), strict=True)
    return {
        id: {"start": starts, "end": stops, "text": texts[number * LINES : (number + 1) * LINES]}
        for number, (id, starts, stops) in enumerate(spans)
    }


def new_queries():
    """From two to eight common words."""
    random, pairs = np.random.default_rng(0), list(product(VERBS, THINGS))
    for verb, thing in random.permutation(pairs):
        endings = [f"{thing}", f"the {thing}", f"your {thing} with a {random.choice(THINGS)}"]
        yield f"{random.choice(['', 'now you ', 'how to '])}{verb} {random.choice(endings)}"


class Footage:
    """A video is about one real clip's subject, has a look of its own, and is cut into scenes."""

    def __init__(self, random):
        files = sorted(Path(os.environ["NARRAVID_TEST_DATA"], "msrvtt", "siglip2").glob("*.npy"))
        clips = [np.load(file).astype(np.float32) for file in files]
        real = np.concatenate(clips)
        self._random, self._mean = random, real.mean(axis=0)
        self._subjects = np.stack([clip[len(clip) // 2] for clip in clips]) - self._mean
        variances, axes = np.linalg.eigh(np.cov(real.T))
        self._spread = (axes * np.sqrt(variances.clip(0))).T.astype(np.float32)
        # Drawing each row's share anew would take most of the time.
        self._jitters = self._draw("row", 20_000)

    def new(self):
        subject = _VARIANCE["subject"] ** 0.5 * self._random.choice(self._subjects)
        scene = np.cumsum(self._random.random(SECONDS) < 1 / _MEAN_SCENE_SECONDS)
        scenes = self._mean + subject + self._draw("video", 1) + self._draw("scene", scene[-1] + 1)
        return scenes[scene] + self._random.choice(self._jitters, SECONDS)

    def copy_of(self, rows):
        """Most of a video, shifted as a watermark shifts it and a little noisy, with a new end."""
        kept = rows[self._random.integers(SECONDS // 4) :]
        altered = kept + self._draw("video", 1) + self._random.choice(self._jitters, len(kept))
        return np.concatenate([altered, self.new()[len(kept) :]])

    def _draw(self, part, count):
        normal = self._random.standard_normal((count, len(self._spread)), np.float32)
        return _VARIANCE[part] ** 0.5 * normal @ self._spread


if __name__ == "__main__":
    write_data(Path(sys.argv[1]), int(sys.argv[2]))
