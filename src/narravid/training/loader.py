"""Reading a process's share of each batch while the network learns from the ones before."""

from collections import Counter, deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice
from typing import Any

import numpy as np
import torch

from narravid.models.batches import is_out_of_memory
from narravid.models.pieces import sent
from narravid.training.course import Course, Visit
from narravid.training.schedule import Schedule
from narravid.training.team import Team
from narravid.workers import available_cores

# More would only take turns at the interpreter.
_MAX_READERS = 4


class Loader:
    """Videos are read by id. They stay in memory only if it seems that all will fit."""

    def __init__(self, course: Course[Any], schedule: Schedule, team: Team, limit: float) -> None:
        self._course = course
        self._schedule = schedule
        self._team = team
        self._bytes_per_video = limit / len(set(course.video_ids))
        self._held: dict[str, Any] = {}
        self._spare_bytes = 0.0

    def shares(self, steps: range) -> Iterator[Any]:
        # A network on the CPU needs the cores itself.
        count = 1 if self._team.device.type == "cpu" else min(_MAX_READERS, available_cores())
        readers = ThreadPoolExecutor(count, initializer=self._begin_reading)
        asked = (readers.submit(self.share, step, self._schedule.videos(step)) for step in steps)
        try:
            coming: deque[Future[Any]] = deque(islice(asked, 2 * count - 1))
            while coming:
                coming.extend(islice(asked, 1))
                yield self._on_device(coming.popleft().result())
        finally:
            readers.shutdown(cancel_futures=True)

    def share(self, step: int, video_ids: Sequence[str]) -> Any:
        times = Counter(video_ids)
        own = list(enumerate(times))[self._team.share(len(times))]
        videos = self._videos([id for _, id in own])
        visits = [
            Visit(videos[id], number, times[id], self._schedule.random(step, number))
            for number, id in own
            if id in videos
        ]
        share = self._course.draw(visits)
        # If the network has all the memory just now, `shares` sends it between two steps.
        try:
            share = self._on_device(share)
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
        if self._team.device.type == "cuda":
            torch.cuda.current_stream().synchronize()
        return share

    def _videos(self, ids: Sequence[str]) -> dict[str, Any]:
        held = {id: video for id in ids if (video := self._held.get(id)) is not None}
        if len(held) == len(ids):
            return held
        new = self._course.read([id for id in ids if id not in held])
        self._spare_bytes += sum(self._bytes_per_video - video.nbytes for video in new.values())
        if self._spare_bytes >= 0:
            self._held.update(new)
        else:
            self._held.clear()
        return held | new

    def _begin_reading(self) -> None:
        """A thread starts on GPU 0. With a stream of its own, it copies while the GPU computes."""
        if (device := self._team.device).type == "cuda":
            torch.cuda.set_device((stream := torch.cuda.Stream(device)).device)
            torch.cuda.set_stream(stream)

    def _on_device(self, value: Any) -> Any:
        if isinstance(value, tuple):
            return getattr(value, "_make", tuple)(map(self._on_device, value))
        if not isinstance(value, np.ndarray):
            return value
        tensor = sent(value, self._team.device)
        if tensor.is_cuda:  # or its memory could be given out again while the network reads it
            tensor.record_stream(torch.cuda.default_stream(tensor.device))
        return tensor
