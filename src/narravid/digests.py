"""Short, stable names for content."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from json.encoder import encode_basestring_ascii
from pathlib import Path

_LENGTH = 16
_ENCODER = json.JSONEncoder(sort_keys=True)


def digest(*parts: object) -> str:
    """A digest of values that JSON can hold."""
    return _of_json(_ENCODER.encode(parts))


def seeded_digests(seed: int, texts: Iterable[str]) -> Iterator[str]:
    """`digest(seed, text)` of each text, in a third of the time."""
    return (_of_json(f"[{seed}, {encode_basestring_ascii(text)}]") for text in texts)


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[: 2 * _LENGTH]


def _of_json(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:_LENGTH]
