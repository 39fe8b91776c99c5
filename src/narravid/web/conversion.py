"""Converted parts of videos, in a cache of bounded size."""

import os
import time
from contextlib import suppress
from pathlib import Path

from narravid.errors import NarravidError
from narravid.media.viewing import write_part
from narravid.records import Shape
from narravid.spans import Span
from narravid.workers import thread_count

MAX_CACHE_BYTES = 2 * 2**30


def use_cached(part: Path) -> bool:
    try:
        # A browser that saw the time of change move would take it for another file.
        os.utime(part, ns=(time.time_ns(), part.stat().st_mtime_ns))
    except OSError:
        return False
    return True


def convert(source: Path, shape: Shape, span: Span, target: Path) -> None:
    """This runs in a worker."""
    own = target.with_suffix(f".{os.getpid()}.mp4")  # another server may be at the same part
    try:
        target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        _make_room(target.parent)
        write_part(source, shape, span, own, thread_count())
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
