"""The manifest. Replacing this one file is what commits a change to any number of tables."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, TypeAdapter

from narravid.errors import CorpusError
from narravid.files import replacing
from narravid.records import Stream
from narravid.versioned import read_versioned

FORMAT = 1
MANIFEST = "narravid.json"

TableName = Annotated[str, Field(pattern=r"^[a-z0-9-]+$")]


@dataclass(frozen=True)
class ClipTotals:
    count: int
    seconds: float
    words: int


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
    # By file of clips. It only saves reading them, and may lack any.
    clip_totals: dict[str, ClipTotals] = field(default_factory=dict)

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
    return read_versioned(
        folder / MANIFEST, _ADAPTER, newest=FORMAT, noun="corpus", error=CorpusError
    )


def write_manifest(folder: Path, manifest: Manifest) -> None:
    with replacing(folder / MANIFEST) as file:
        file.write(_ADAPTER.dump_json(manifest, indent=2))
