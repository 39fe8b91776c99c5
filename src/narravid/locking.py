"""File locks. The system frees one when its file is closed or its process dies."""

import errno
from typing import IO, Any

import portalocker
from portalocker import LockFlags


def lock(file: IO[Any], *, shared: bool = False, wait: bool = False) -> bool:
    """Whether it was had. A file system without locks, as some clusters have, is an `OSError`."""
    flags = LockFlags.SHARED if shared else LockFlags.EXCLUSIVE
    try:
        portalocker.lock(file, flags if wait else flags | LockFlags.NON_BLOCKING)
    except portalocker.AlreadyLocked:
        return False
    except portalocker.LockException as error:
        raise OSError(errno.ENOLCK, "the file system does not support locks") from error
    return True
