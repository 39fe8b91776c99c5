"""Short, stable names for content."""

import hashlib
import json
from pathlib import Path

_LENGTH = 16
_ENCODER = json.JSONEncoder(sort_keys=True)


def digest(*parts: object) -> str:
    """A digest of values that JSON can hold."""
    return hashlib.sha256(_ENCODER.encode(parts).encode()).hexdigest()[:_LENGTH]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[: 2 * _LENGTH]
