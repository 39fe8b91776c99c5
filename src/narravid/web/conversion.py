"""A worker's side of playback: a span as an MP4, in a cache of bounded size."""

import os
from contextlib import suppress
from pathlib import Path

from narravid.errors import NarravidError
from narravid.media import Encoding, cut_clips
from narravid.records import Shape
from narravid.spans import Span
from narravid.workers import thread_count

MAX_CACHE_BYTES = 2 * 2**30

_FOR_WATCHING = Encoding(max_short_side=480, crf=25, sound=True, random_access=False)


def convert(source: Path, shape: Shape, span: Span, target: Path) -> None:
    own = target.with_suffix(f".{os.getpid()}.mp4")  # another server may be at the same part
    try:
        target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        _make_room(target.parent)
        cut_clips(source, shape, {own: span}, _FOR_WATCHING, lambda _: None, threads=thread_count())
        own.replace(target)
    except OSError as error:
        raise NarravidError(
            f"cannot write {target}: {error.strerror}. NARRAVID_CACHE names another folder for it"
        ) from error


def _make_room(cache: Path) -> None:
    """Keep the most recently used. What killed workers left behind goes in its turn."""
    files = []
    for path in cache.glob("*.mp4"):
        with suppress(FileNotFoundError):
            status = path.stat()
            files.append((status.st_atime_ns, status.st_size, path))
    total = 0
    for _, size, path in sorted(files, reverse=True):
        if (total := total + size) > MAX_CACHE_BYTES:
            with suppress(OSError):
                path.unlink()
