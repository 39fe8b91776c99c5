"""Pictures for the browser. Workers do all the decoding, since a decoder can hang or crash.

A video that browsers cannot play is converted in short parts, each when it is wanted. So the wait
is a few seconds wherever one seeks, however long the video is.
"""

import asyncio
import math
import os
import time
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from narravid.digests import digest
from narravid.errors import Cause, InputError
from narravid.media import Encoding
from narravid.media.viewing import browser_type, thumbnail
from narravid.models.cache import cache_root
from narravid.records import Shape
from narravid.runner.pool import Pool
from narravid.web.conversion import convert

T = TypeVar("T")

PART_SECONDS = 30
# A shorter rest joins the part before it.
_SHORTEST_PART_SECONDS = 1
_THUMBNAILS = Encoding(max_short_side=270)
_RESULTS_KEPT = 2_000
_LOOK_DEADLINE_SECONDS, _CONVERSION_DEADLINE_SECONDS = 60, 300


@dataclass(frozen=True)
class Footage:
    """A video's file. `version` changes when the file does."""

    path: Path
    shape: Shape
    version: str

    @classmethod
    def at(cls, path: Path, shape: Shape) -> "Footage":
        try:
            status = path.stat()
        except OSError as error:
            raise InputError(
                Cause.UNREADABLE,
                f"{path}: {error.strerror}. If it has moved, narravid relocate finds it again",
            ) from error
        return cls(path, shape, digest(str(path), status.st_size, status.st_mtime_ns))

    @property
    def parts(self) -> int:
        return max(1, math.ceil((self.shape.duration - _SHORTEST_PART_SECONDS) / PART_SECONDS))


class Playback:
    """Call this from the event loop only. Requests for the same thing share one piece of work."""

    def __init__(self, lookers: Pool, converters: Pool) -> None:
        self._lookers, self._converters = lookers, converters
        self._results: OrderedDict[object, Future[Any]] = OrderedDict()

    async def browser_type(self, footage: Footage) -> str | None:
        return await self._look(footage.version, partial(browser_type, footage.path))

    async def thumbnail(self, footage: Footage, seconds: float) -> bytes:
        size = _THUMBNAILS.size_for(footage.shape.width, footage.shape.height)
        work = partial(thumbnail, footage.path, min(seconds, footage.shape.duration), size)
        return await self._look((footage.version, seconds), work)

    async def part(self, footage: Footage, number: int) -> Path:
        target = cache_root() / "playback" / f"{footage.version}-{number}.mp4"
        with suppress(OSError):
            # The cache drops what was used longest ago. Browsers tell a change by the other time.
            os.utime(target, ns=(time.time_ns(), target.stat().st_mtime_ns))
            return target
        start = number * PART_SECONDS
        end = start + PART_SECONDS if number + 1 < footage.parts else footage.shape.duration
        work = partial(convert, footage.path, footage.shape, (start, end), target)
        try:
            await self._once(target, self._converters, work, _CONVERSION_DEADLINE_SECONDS)
        finally:
            self._results.pop(target, None)
        return target

    async def _look(self, key: object, work: Callable[[], T]) -> T:
        return await self._once(key, self._lookers, work, _LOOK_DEADLINE_SECONDS)

    async def _once(self, key: object, pool: Pool, work: Callable[[], T], deadline: float) -> T:
        future = self._results.pop(key, None)
        if future is None or (future.done() and future.exception()):
            future = pool.submit(work, deadline, lambda signal: None)
        self._results[key] = future
        if len(self._results) > _RESULTS_KEPT:
            self._results.popitem(last=False)
        return await asyncio.shield(asyncio.wrap_future(future))
