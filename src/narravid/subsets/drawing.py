"""The draw: every video named, once, in an order that only the seed and the ids decide."""

from collections.abc import Iterator
from dataclasses import dataclass
from hashlib import blake2s

import numpy as np
from numpy.typing import NDArray

from narravid.records import FileState
from narravid.sources.addresses import is_address, stem_of, without_credentials
from narravid.sources.ids import Ids
from narravid.sources.named import Named


@dataclass(frozen=True, slots=True)
class Candidate:
    """A drawn video. Without a `file`, it is downloaded by `name`: its id, or an address."""

    position: int
    id: str
    name: str
    file: FileState | None


class Draw:
    """A listed id that a file is named for is one video, and is not downloaded."""

    def __init__(self, named: Named, seed: int) -> None:
        listed = dict.fromkeys(named.listed_names())
        addresses = sorted(filter(is_address, listed))
        for address in addresses:
            del listed[address]
        ids = Ids()
        self._files = {ids.new(video.path.stem): video.file for video in named.videos}
        listed |= dict.fromkeys(self._files)
        ids = Ids(listed if addresses else ())
        self._addresses = {ids.new(stem_of(without_credentials(a))): a for a in addresses}
        self._ids = [*listed, *self._addresses]
        self._order = _shuffled(self._ids, seed)

    def __len__(self) -> int:
        return len(self._ids)

    def __iter__(self) -> Iterator[Candidate]:
        for position, index in enumerate(self._order):
            id = self._ids[index]
            yield Candidate(position, id, self._addresses.get(id, id), self._files.get(id))


def _shuffled(ids: list[str], seed: int) -> NDArray[np.intp]:
    """Sorting by a hash is uniform, and keeps any two ids' order whatever else is listed."""
    salted = map(str.encode, map(f"{seed} ".__add__, ids))
    hashes = np.fromiter(map(blake2s.digest, map(blake2s, salted)), "S8", len(ids))
    return hashes.view("<u8").argsort()
