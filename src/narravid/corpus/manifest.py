"""The manifest. Replacing this one file is what commits a change to any number of tables."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, TypeAdapter, ValidationError

from narravid.errors import CorpusError
from narravid.files import replacing
from narravid.records import Stream

FORMAT = 1
MANIFEST = "narravid.json"

TableName = Annotated[str, Field(pattern=r"^[a-z0-9-]+$")]


@dataclass(frozen=True)
class _Header:
    format: int


@dataclass
class Manifest:
    format: int = FORMAT
    settings: dict[str, Any] = field(default_factory=dict)
    # The recipe of each stage that the last build wanted, in order.
    recipes: dict[TableName, str] = field(default_factory=dict)
    # The stages that each stage reads, for every stage that was ever wanted.
    needs: dict[TableName, tuple[TableName, ...]] = field(default_factory=dict)
    # The one in use comes last.
    streams: list[Stream] = field(default_factory=list)
    # The formats of the benchmarks that were imported.
    benchmarks: list[str] = field(default_factory=list)
    versions: dict[TableName, int] = field(default_factory=dict)

    @property
    def seeing_stream(self) -> Stream | None:
        """The latest stream whose encoder can compare a text with a picture."""
        return next((stream for stream in reversed(self.streams) if stream.is_image_text), None)

    @property
    def copy_streams(self) -> list[Stream]:
        """The streams that say which videos are copies. Adding a paper's features parts none."""
        return list(dict.fromkeys(filter(None, [*self.streams[-1:], self.seeing_stream])))


_ADAPTER = TypeAdapter(Manifest)


def is_corpus(folder: Path) -> bool:
    try:
        return (folder / MANIFEST).is_file()
    except OSError:
        return False


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    try:
        text = path.read_bytes()
        found = TypeAdapter(_Header).validate_json(text).format
        if found > FORMAT:
            raise CorpusError(
                f"{folder} has format {found}, which is newer than this narravid's format "
                f"{FORMAT}: upgrade narravid to open it"
            )
        return _ADAPTER.validate_json(text)
    except (FileNotFoundError, NotADirectoryError):
        raise CorpusError(f"{folder} is not a corpus: it has no {MANIFEST}") from None
    except OSError as error:
        raise CorpusError(f"cannot read {path}: {error.strerror}") from error
    except ValidationError as error:
        raise CorpusError(f"{path} is damaged: {error.errors()[0]['msg']}") from error


def write_manifest(folder: Path, manifest: Manifest) -> None:
    with replacing(folder / MANIFEST) as file:
        file.write(_ADAPTER.dump_json(manifest, indent=2))
