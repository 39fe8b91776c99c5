"""Videos' ids, which also name their files."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import count

_UNSAFE_IN_FILE_NAMES = re.compile(r'[\x00-\x1f\x7f/\\:*?"<>|]|^\.')
_MAX_ID_BYTES = 200


class Ids:
    """Hands out ids that differ by more than case, from each other and from those `taken`."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = {id.casefold() for id in taken}
        self._suffixes: dict[str, count[int]] = defaultdict(lambda: count(2))

    def new(self, name: str) -> str:
        id = safe = safe_id(name)
        while id.casefold() in self._taken:
            id = f"{safe}-{next(self._suffixes[safe.casefold()])}"
        self._taken.add(id.casefold())
        return id


def safe_id(name: str) -> str:
    """A name that any file system takes."""
    safe = _UNSAFE_IN_FILE_NAMES.sub("_", name).encode(errors="replace")
    return safe[:_MAX_ID_BYTES].decode(errors="ignore")
