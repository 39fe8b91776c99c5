"""`export`: write a corpus out in one of the formats."""

import os
from collections.abc import Callable
from pathlib import Path

from narravid.configuration import refuse_unknown
from narravid.corpus import Corpus
from narravid.errors import NarravidError
from narravid.formats.outputs import OutputFolder
from narravid.formats.per_video import write_npy, write_subtitles
from narravid.formats.rows import write_jsonl, write_parquet

EXPORTERS: dict[str, Callable[[Corpus, OutputFolder], None]] = {
    "jsonl": write_jsonl,
    "parquet": write_parquet,
    "npy": write_npy,
    "subtitles": write_subtitles,
}


def export(corpus: str | os.PathLike[str], format: str, out: str | os.PathLike[str]) -> list[Path]:
    """Write into the folder `out`, and return the files written. Each appears whole."""
    refuse_unknown("format", [format], EXPORTERS)
    with Corpus.open(corpus) as opened:
        try:
            folder = OutputFolder(Path(out), format)
            EXPORTERS[format](opened, folder)
            return folder.finish()
        except OSError as error:
            raise NarravidError(f"cannot write to {out}: {error.strerror or error}") from error
