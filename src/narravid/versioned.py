"""Reading the JSON file that describes a folder of ours, and states its format."""

from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from pydantic import TypeAdapter, ValidationError

from narravid.errors import NarravidError

T = TypeVar("T")


@dataclass(frozen=True)
class _Header:
    format: int


_HEADER = TypeAdapter(_Header)


def read_versioned(
    path: Path, adapter: TypeAdapter[T], *, newest: int, noun: str, error: type[NarravidError]
) -> T:
    """The format is read first, since a newer one may have any shape. `noun` names the folder."""
    try:
        text = path.read_bytes()
        if (found := _HEADER.validate_json(text).format) > newest:
            raise error(
                f"{path.parent} has format {found}, which is newer than this narravid's format "
                f"{newest}: upgrade narravid to open it"
            )
        return adapter.validate_json(text)
    except (FileNotFoundError, NotADirectoryError):
        raise error(f"{path.parent} is not a {noun}: it has no {path.name}") from None
    except OSError as fault:
        raise error(f"cannot read {path}: {fault.strerror}") from fault
    except ValidationError as fault:
        raise error(f"{path} is damaged: {fault.errors()[0]['msg']}") from fault
