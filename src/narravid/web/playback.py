"""Pictures for the browser. Workers do all the decoding, since a decoder can hang or crash.

A video that browsers cannot play is converted in short parts, each when it is wanted. So nobody
waits for the whole of a long one.
"""

import asyncio
import math
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self, TypeVar

from narravid.digests import digest
from narravid.errors import Cause, InputError
from narravid.media.viewing import browser_type, thumbnail
from narravid.models.cache import cache_root
from narravid.records import Shape
from narravid.runner.pool import Pool
from narravid.spans import Span
from narravid.web.conversion import convert, use_cached
from narravid.workers.signals import send

T = TypeVar("T")

PART_SECONDS = 30
# A shorter rest joins the part before it.
_SHORTEST_PART_SECONDS = 1
_LOOKS_KEPT = 2_000
_LOOK_DEADLINE_SECONDS, _PART_DEADLINE_SECONDS = 60, 300


@dataclass(frozen=True)
class Footage:
    """A video's file. `version` changes when the file does."""

    path: Path
    shape: Shape
    version: str

    @classmethod
    def at(cls, path: Path, shape: Shape) -> Self:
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

    def span_of(self, part: int) -> Span:
        start = part * PART_SECONDS
        return start, start + PART_SECONDS if part + 1 < self.parts else self.shape.duration


class Playback:
    """Call this from the event loop only."""

    def __init__(self, lookers: Pool, converter: Pool) -> None:
        self._lookers, self._converter = lookers, converter
        self._looks: OrderedDict[object, Future[Any]] = OrderedDict()
        self._turn = asyncio.Lock()

    async def browser_type(self, footage: Footage) -> str | None:
        return await self._look(footage.version, partial(browser_type, footage.path))

    async def thumbnail(self, footage: Footage, seconds: float) -> bytes:
        work = partial(thumbnail, footage.path, footage.shape, seconds)
        return await self._look((footage.version, seconds), work)

    async def part(
        self, footage: Footage, number: int, is_abandoned: Callable[[], Awaitable[bool]]
    ) -> Path | None:
        """None if the viewer has gone elsewhere by the time that the part's turn comes."""
        target = cache_root() / "playback" / f"{footage.version}-{number}.mp4"
        if use_cached(target):
            return target
        async with self._turn:
            if await is_abandoned():
                return None
            if not use_cached(target):
                work = partial(
                    convert, footage.path, footage.shape, footage.span_of(number), target
                )
                await asyncio.wrap_future(
                    self._converter.submit(work, _PART_DEADLINE_SECONDS, send)
                )
        return target

    async def _look(self, key: object, work: Callable[[], T]) -> T:
        """Requests for the same thing share one piece of work, and its result."""
        future: Future[T] | None = self._looks.pop(key, None)
        if future is None or (future.done() and future.exception()):
            future = self._lookers.submit(work, _LOOK_DEADLINE_SECONDS, send)
        self._looks[key] = future
        if len(self._looks) > _LOOKS_KEPT:
            self._looks.popitem(last=False)
        return await asyncio.shield(asyncio.wrap_future(future))
