"""`howto100m` and `howtovqa`: the files that the papers' own trainers read."""

import json
import logging
import pickle
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from operator import attrgetter
from typing import Any, BinaryIO

import numpy as np

from narravid import ledger
from narravid.delimited import escape_formula
from narravid.errors import CorpusError, NarravidError
from narravid.filtering import SPLITS
from narravid.formats.exporters.job import Export
from narravid.formats.exporters.per_video import npy_bytes
from narravid.formats.exporters.sheets import write_sheet
from narravid.formats.importers.imported import RESNET, RESNEXT
from narravid.models.words import content_words
from narravid.records import Clip, Stream, Triplet, Video

log = logging.getLogger(__name__)

# The trainers read ids with pandas, which would make numbers, truth values or NaN of these.
_NOT_READ_AS_TEXT = re.compile(
    r"\s*([+-]?([\d.]+(e[+-]?\d+)?|inf(inity)?|nan)|na|null|none|true|false|#.*|'.*)\s*", re.I
)
# The oldest protocol of Python 3. It has no frames, so pickles can be joined.
_PROTOCOL = 3
# The trainers assume these rates, since a feature file states none.
_ROWS_PER_SECOND = {"features": RESNET.rows_per_second, "features_3d": RESNEXT.rows_per_second}

_Columns = dict[str, list[Any]]


def write_howto100m(job: Export) -> None:
    streams = {"features": job.stream}
    if job.selection.features_3d:
        streams["features_3d"] = job.stream_named(job.selection.features_3d)
    videos = _usable(job, ledger.CLIPS, job.clips, streams.values())
    ids = [video.id for video in videos]
    lists = _split_lists(job, "{}.csv")
    names = ["caption.pickle", "caption.json", "raw_caption.json", "HowTo100M_v1.csv"]
    job.out.plan([*names, "task_ids.csv", *lists])

    def captions(clean: Callable[[str], str]) -> Iterator[tuple[str, _Columns]]:
        return _columns(job.clips(ids), text=lambda clip: clean(clip.text))

    for folder, stream in streams.items():
        _write_features(job, folder, ids, stream)
    with job.out.write("caption.pickle") as file:
        _dump_pickle(captions(_without_stop_words), file)
    with job.out.write("caption.json") as file:
        _dump_json(captions(_without_stop_words), file)
    with job.out.write("raw_caption.json") as file:
        _dump_json(captions(str), file)
    _write_video_lists(job, videos, lists)


def write_howtovqa(job: Export) -> None:
    videos = _usable(job, ledger.TRIPLETS, job.corpus.triplets, [job.stream])
    ids = [video.id for video in videos]
    lists = _split_lists(job, "{}_howtovqa.csv")
    job.out.plan(["howtovqa.pkl", *lists])
    _write_features(job, "features", ids, job.stream)
    triplets = _columns(
        job.corpus.triplets(ids),
        question=attrgetter("question"),
        answer=attrgetter("answer"),
        text=lambda triplet: triplet.sentence or "",
    )
    with job.out.write("howtovqa.pkl") as file:
        _dump_pickle(triplets, file)
    for name, split in lists.items():
        rows = [(_key(v.id), _feature_path(v.id)) for v in videos if v.split == split]
        write_sheet(job.out, name, [("video_id", "video_path"), *rows])


def _split_lists(job: Export, pattern: str) -> dict[str, str]:
    """The lists to write, each with its split. All the lists of a folder share its text."""
    for name in (pattern.format(split) for split in SPLITS if split not in job.splits):
        if earlier := job.out.latest(name):
            raise NarravidError(
                f"{earlier} would lose its videos' text: export all splits, or to another folder"
            )
    return {pattern.format(split): split for split in job.splits}


def _usable(
    job: Export,
    table: str,
    read: Callable[[list[str]], Iterable[Clip | Triplet]],
    streams: Iterable[Stream | None],
) -> list[Video]:
    """A trainer fails on a video that lacks text or features."""
    having = {record.video_id for record in read([video.id for video in job.videos])}
    videos = [video for video in job.videos if video.id in having]
    for stream in streams:
        if stream is None:
            log.warning("No features are written, so the trainer needs your own")
        else:
            videos = job.with_features(videos, stream)
    if not videos:
        raise CorpusError(f"the chosen videos of {job.corpus.folder} have no {table} to write")
    return videos


def _without_stop_words(text: str) -> str:
    return " ".join(content_words(text))


def _key(video_id: str) -> str:
    """An id that comes back unchanged from a CSV, and so finds its captions."""
    return f"'{video_id}" if _NOT_READ_AS_TEXT.fullmatch(video_id) else escape_formula(video_id)


def _feature_path(video_id: str) -> str:
    name = f"{video_id}.npy"
    return name if escape_formula(name) == name else f"./{name}"


def _write_video_lists(job: Export, videos: list[Video], lists: dict[str, str]) -> None:
    tasks = {task: n for n, task in enumerate(sorted({video.task or "" for video in videos}))}
    write_sheet(job.out, "task_ids.csv", ((n, task) for task, n in tasks.items()), delimiter="\t")
    header = ("video_id", "category_1", "category_2", "rank", "task_id")

    def row(video: Video) -> tuple[object, ...]:
        return _key(video.id), video.category, None, video.rank, tasks[video.task or ""]

    # This is the trainer's default list, and it has test videos. Without paths it cannot be used.
    write_sheet(job.out, "HowTo100M_v1.csv", [header, *map(row, videos)])
    for name, split in lists.items():
        own = (video for video in videos if video.split == split)
        rows = ((*row(v), tasks[v.task or ""], _feature_path(v.id)) for v in own)
        write_sheet(job.out, name, [(*header, "task", "path"), *rows])


def _write_features(job: Export, folder: str, ids: list[str], stream: Stream | None) -> None:
    if stream is None:
        return
    job.out.plan([f"{folder}/{id}.npy" for id in ids])
    step = stream.rows_per_second / _ROWS_PER_SECOND[folder]
    for id, rows in job.corpus.all_features(ids, stream):
        middles = (np.arange(np.ceil(len(rows) / step)) + 0.5) * step
        nearest = np.minimum(middles.astype(int), len(rows) - 1)
        job.out.put(f"{folder}/{id}.npy", npy_bytes(rows[nearest]))


def _columns(
    records: Iterable[Clip | Triplet], **fields: Callable[[Any], Any]
) -> Iterator[tuple[str, _Columns]]:
    """Each video's records as parallel lists."""
    getters = {name: attrgetter(name) for name in ("start", "end")} | fields
    for id, group in groupby(records, attrgetter("video_id")):
        own = list(group)
        yield _key(id), {name: list(map(get, own)) for name, get in getters.items()}


def _dump_pickle(items: Iterable[tuple[str, _Columns]], file: BinaryIO) -> None:
    """One dict, written an item at a time, since it may not fit in memory."""
    file.write(pickle.PROTO + bytes([_PROTOCOL]) + pickle.EMPTY_DICT)
    for item in items:
        for part in item:
            file.write(pickle.dumps(part, _PROTOCOL)[2:-1])  # Without its PROTO and STOP.
        file.write(pickle.SETITEM)
    file.write(pickle.STOP)


def _dump_json(items: Iterable[tuple[str, _Columns]], file: BinaryIO) -> None:
    file.write(b"{")
    for index, (key, value) in enumerate(items):
        file.write(f"{',' if index else ''}\n{json.dumps(key)}: {json.dumps(value)}".encode())
    file.write(b"\n}\n")
