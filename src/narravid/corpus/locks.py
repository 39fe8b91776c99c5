"""Who may use a corpus."""

import os
import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from narravid.errors import CorpusError
from narravid.locking import lock

WRITER_LOCK = "writer.lock"
READERS_LOCK = "readers.lock"


@contextmanager
def as_only_writer(folder: Path) -> Iterator[None]:
    with (folder / WRITER_LOCK).open("a+b", buffering=0) as file:
        if not lock(file):
            file.seek(0)
            holder = file.read().decode(errors="replace") or "another process"
            raise CorpusError(f"{folder} is locked: it is being written by {holder}")
        (folder / READERS_LOCK).open("a").close()
        file.truncate(0)
        since = time.strftime("%Y-%m-%d %H:%M:%S")
        file.write(f"process {os.getpid()} on {socket.gethostname()} since {since}".encode())
        try:
            yield
        finally:
            file.truncate(0)


@contextmanager
def as_reader(folder: Path) -> Iterator[None]:
    """Keep a writer from deleting the table versions that this reader has open."""
    with ExitStack() as stack:
        # Without the file or without locks, there is no writer either.
        with suppress(OSError):
            file = stack.enter_context((folder / READERS_LOCK).open("rb"))
            lock(file, shared=True, wait=True)
        yield


@contextmanager
def if_nobody_reads(folder: Path) -> Iterator[bool]:
    """Whether no reader is in. If so, new ones wait for the block to end."""
    with (folder / READERS_LOCK).open("ab") as file:
        yield lock(file)
