"""Small made-up files under the names that the manual uses."""

import json
import pickle
import shutil

import numpy as np
from support import write_srt
from synthetic import write_video
from video_site import video_id
from word_files import GOOGLE_NEWS, write_word2vec

import narravid
from narravid.corpus.labels import Label, Subject
from narravid.settings import Settings

SECONDS = 4
SENTENCES = ["Put the dough on the board.", "Pour the water into the mug."]
# The hash of their names puts the last two into the test split.
OWN_VIDEOS = ["bread", "bench", "tea", "tyre", "paint"]
HOWTO_IDS = [video_id(number) for number in range(20)]
ONLINE_IDS = HOWTO_IDS[:2]
_TIMES = {"start": [0.2, 2.2], "end": [1.8, 3.8]}
_ENCODER_WIDTH = 32


def write_inputs(folder, tiny_model, site):
    random = np.random.default_rng(0)
    _own_videos(folder, random)
    _howto100m(folder, random)
    _msrvtt(folder, random)
    _msvd_qa(folder, random)
    _crosstask(folder / "CrossTask", random)
    _online(folder, site)
    clip = {"segment": [0, 2], "sentence": SENTENCES[0]}
    youcook2 = {"database": {HOWTO_IDS[0]: {"subset": "validation", "annotations": [clip]}}}
    _write(folder / "youcookii_annotations_trainval.json", json.dumps(youcook2))
    # A folder with a Hub model's name is taken in its place.
    _link(folder / Settings.encoder, tiny_model("siglip"))
    _link(folder / "weights" / "s3d_howto100m.pth", tiny_model("backbones") / "s3d.pth")


def write_corpora(folder):
    """`corpus`, of `videos` and with an annotated question, and a `benchmark` that overlaps it."""
    msrvtt, encoder = folder / "DATA" / "msrvtt", folder / Settings.encoder
    narravid.build(folder / "videos", folder / "corpus")
    with narravid.Corpus.open(folder / "corpus") as corpus:
        subject = Subject("tyre", corpus.footage(["tyre"])["tyre"], 0, SECONDS, "What is shown?")
        for rater in "abcde":
            corpus.labels.put(Label("answer", subject, rater, "dough", "sure"))
        np.save(msrvtt / "siglip2" / "video5.npy", corpus.features("bench"))
    narravid.import_(folder / "benchmark", "msrvtt", msrvtt)
    narravid.import_(folder / "benchmark", "features", msrvtt / "siglip2", encoder=encoder, rate=1)


def _own_videos(folder, random):
    for name in OWN_VIDEOS:
        seconds = 45 if name == "bench" else SECONDS  # a page asks about a late span of it
        video = _video(folder / "own" / f"{name}.mp4", random, seconds)
        write_srt(video.with_suffix(".srt"), zip(*_TIMES.values(), SENTENCES, strict=True))
    # Every page's copy of these links leads to the files that the shared corpus knows.
    _link(folder / "videos", folder / "own")
    _link(folder / "demo" / "videos", folder / "own")


def _howto100m(folder, random):
    words = {word: random.normal(size=8) for word in ("knead", "dough", "board", "water", "mug")}
    write_word2vec(folder / GOOGLE_NEWS, words)
    folder /= "HowTo100M"
    rows = (f"{id},Food,Recipes,{rank},7\n" for rank, id in enumerate(HOWTO_IDS, 1))
    header = "video_id,category_1,category_2,rank,task_id\n"
    _write(folder / "HowTo100M_v1.csv", header + "".join(rows))
    _write(folder / "task_ids.csv", "7\tMake Bread\n")
    captions = dict.fromkeys(HOWTO_IDS, _TIMES | {"text": SENTENCES})
    _write(folder / "raw_caption.json", json.dumps(captions))
    triplets = _TIMES | {"question": ["what is shown?"] * 2, "answer": ["a", "b"]}
    (folder / "howtovqa.pkl").write_bytes(pickle.dumps(dict.fromkeys(HOWTO_IDS, triplets)))
    _features(folder / "s3d", [f"{id}.mp4" for id in HOWTO_IDS], random)
    _video(folder / "videos" / f"{HOWTO_IDS[1]}.mp4", random)


def _msrvtt(folder, random):
    ids = [f"video{number}" for number in range(6)]
    queries = (f"{id},a man is holding a {id[-1]}\n" for id in ids[:2])
    _write(folder / "MSR-VTT" / "msrvtt_test.csv", "video_id,sentence\n" + "".join(queries))
    for id in ids[:2]:
        _video(folder / "MSR-VTT" / "videos" / f"{id}.mp4", random)

    videos = [{"video_id": id, "split": "test" if id in ids[:2] else "train"} for id in ids]
    captions = ["a man is playing a guitar", "a woman is cutting an onion"]
    sentences = [{"video_id": id, "caption": caption} for id in ids for caption in captions]
    described = json.dumps({"videos": videos, "sentences": sentences})
    _write(folder / "DATA" / "msrvtt" / "videodatainfo.json", described)
    _features(folder / "DATA" / "msrvtt" / "siglip2", ids, random)


def _msvd_qa(folder, random):
    clips = {number: f"{video_id(100 + number)}_0_4" for number in range(1, 7)}
    mapping = "".join(f"{name} vid{number}\n" for number, name in clips.items())
    _write(folder / "MSVD-QA" / "youtube_mapping.txt", mapping)
    for split, numbers in {"train": (1, 2), "val": (3, 4), "test": (5, 6)}.items():
        asked = [
            {"video_id": n, "question": "what is shown?", "answer": "ab"[n % 2]} for n in numbers
        ]
        _write(folder / "MSVD-QA" / f"{split}_qa.json", json.dumps(asked))
    for name in clips.values():
        _video(folder / "YouTubeClips" / f"{name}.avi", random)
    shutil.copytree(folder / "MSVD-QA", folder / "DATA" / "msvd_qa")
    shutil.copytree(folder / "YouTubeClips", folder / "DATA" / "msvd_qa" / "videos")


def _crosstask(folder, random):
    _write(folder / "tasks_primary.txt", "9\nMake Tea\nwikihow\n2\nboil water,pour tea\n")
    _write(folder / "videos.csv", "".join(f"9,{id},\n" for id in ONLINE_IDS))
    for id in ONLINE_IDS:
        _write(folder / "annotations" / f"9_{id}.csv", "1,0,2\n2,2,4\n")
    _features(folder / "features", ONLINE_IDS, random)


def _online(folder, site):
    _write(folder / "tasks.txt", "Make Bread\n")
    names = "".join(f"{id}.mp4\n" for id in ONLINE_IDS)
    _write(folder / "howto100m_videos.csv", f"video_path\n{names}")
    site.results = {"how to Make Bread": [{"id": id} for id in ONLINE_IDS]}
    for id, name in zip(ONLINE_IDS, ("bread", "tea"), strict=True):
        video = (folder / "own" / f"{name}.mp4").read_bytes()
        site.add(id, video, captions=" ".join(SENTENCES * 9))


def _video(path, random, seconds=SECONDS):
    """Each second has a picture of its own, so that no video copies another."""
    pictures = random.integers(256, size=(seconds, 3, 4, 3), dtype=np.uint8)
    pictures = pictures.repeat(16, axis=1).repeat(16, axis=2)
    return write_video(path, seconds, paint=lambda time, *_: pictures[int(time)])


def _features(folder, names, random):
    folder.mkdir(parents=True)
    for name in names:
        np.save(folder / f"{name}.npy", random.normal(size=(SECONDS, _ENCODER_WIDTH)))


def _write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def _link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.symlink_to(target)
