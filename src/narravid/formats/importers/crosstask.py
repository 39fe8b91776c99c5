"""CrossTask: tasks with their steps, videos, and where people saw each step happen."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel, PositiveInt

from narravid.batching import batched
from narravid.errors import InputError, NarravidError
from narravid.formats.importers.folders import choose, files_in
from narravid.formats.importers.imported import ImportedVideo
from narravid.formats.importers.values import (
    CellSeconds,
    Id,
    Text,
    as_text,
    damaged,
    parse_cells,
    reading,
    youtube_id,
)
from narravid.narration.subtitles import read_subtitles
from narravid.records import Interval, Source, Step, Transcript
from narravid.sources.names import SUBTITLE_EXTENSIONS
from narravid.textfiles import read_text

log = logging.getLogger(__name__)

_LINES_PER_TASK = 5


class _Task(NamedTuple):
    title: str
    steps: list[str]


class _Video(BaseModel):
    task: PositiveInt
    video: Id
    address: Text = ""


class _Annotation(BaseModel):
    step: PositiveInt
    start: CellSeconds
    end: CellSeconds


def read_crosstask(folder: Path) -> Iterator[ImportedVideo]:
    if not folder.is_dir():
        raise NarravidError(f"CrossTask has several files: name their folder, not {folder}")
    tasks = {id: task for file in choose(folder, "tasks_*.txt") for id, task in _read_tasks(file)}
    annotations = {
        (task, video): file
        for file in files_in(folder / "annotations", "*_*.csv")
        for task, _, video in [file.stem.partition("_")]
    }
    listed = _listed(folder, "videos.csv videos_val.csv")
    validation = {video for _, video in _listed(folder, "videos_val.csv")}
    patterns = " ".join(f"*.{extension}" for extension in SUBTITLE_EXTENSIONS)
    subtitles = {
        f.name.partition(".")[0]: f for f in files_in(folder / "subtitles", patterns)[::-1]
    }
    seen = set()
    # A video that is annotated for a second task becomes a second video.
    for task, video in [*annotations, *sorted(listed - annotations.keys())]:
        file = annotations.get((task, video))
        if file and task not in tasks:
            raise NarravidError(f"cannot import {file}: no task file describes the task {task}")
        if video in seen and not file:
            continue
        id = f"{task}_{video}" if video in seen else video
        seen.add(video)
        split = "val" if video in validation else "test"
        title = tasks[task].title if task in tasks else task
        yield ImportedVideo(
            Source(id, site_id=youtube_id(video), split=split, task=title),
            _narration(subtitles[video]) if video in subtitles else None,
            steps=_read_steps(file, id, tasks[task]) if file else (),
        )


def _listed(folder: Path, names: str) -> set[tuple[str, str]]:
    files = files_in(folder, names)
    return {(str(row.task), row.video) for file in files for row in parse_cells(_Video, file)}


def _read_tasks(path: Path) -> Iterator[tuple[str, _Task]]:
    with reading(path):
        numbered = enumerate(map(as_text, read_text(path).split("\n")), 1)
        lines = [(number, line) for number, line in numbered if line]
        for (number, id), *others in batched(lines, _LINES_PER_TASK):
            rest = [line for _, line in others]
            if len(rest) < _LINES_PER_TASK - 1 or not rest[2].isdecimal():
                raise damaged(
                    f"line {number} does not begin an id, title, address, count and steps"
                )
            title, _, count, texts = rest
            steps = [step for text in texts.split(",") if (step := text.strip())]
            if len(steps) != int(count):
                raise damaged(f"the task at line {number} has {len(steps)} steps, not {count}")
            yield id, _Task(title, steps)


def _read_steps(path: Path, video_id: str, task: _Task) -> tuple[Step, ...]:
    # In some videos none of the steps happens.
    rows = sorted(parse_cells(_Annotation, path, may_be_empty=True), key=lambda row: row.start)
    if (last := max((row.step for row in rows), default=0)) > len(task.steps):
        raise NarravidError(f"cannot import {path}: it has a step {last}, of {len(task.steps)}")
    return tuple(
        Step(video_id, text, tuple(Interval(r.start, r.end) for r in rows if r.step == number))
        for number, text in enumerate(task.steps, 1)
    )


def _narration(path: Path) -> Transcript | None:
    try:
        return Transcript("en", "file", tuple(read_subtitles(path)))
    except InputError as error:
        log.warning("Ignored %s (%s)", path, error)
        return None
