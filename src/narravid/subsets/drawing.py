"""The draw: every video named, once, in an order that only the seed and the ids decide."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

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
        listed = set(named.listed_names())
        addresses = sorted(filter(is_address, listed))
        listed.difference_update(addresses)
        ids = Ids()
        self._files = {ids.new(video.path.stem): video.file for video in named.videos}
        listed.update(self._files)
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


def _shuffled(ids: Sequence[str], seed: int) -> Sequence[int]:
    """Sorting by a hash is uniform, and keeps any two ids' order whatever else is listed."""
    hashes = [hashlib.blake2s(f"{seed} {id}".encode(), digest_size=8).digest() for id in ids]
    return np.frombuffer(b"".join(hashes), ">u8").argsort()  # type: ignore[return-value]
