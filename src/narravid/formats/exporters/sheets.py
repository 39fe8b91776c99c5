"""CSV files that are safe to open in a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from narravid.formats.outputs import OutputFolder

_FORMULA = re.compile(r"\s*[=+@-]|[\t\r]")
# These begin like a formula but can call nothing: negative numbers, and YouTube's ids.
_HARMLESS = re.compile(r"-[\d.]+|-[\w-]{10}(\.npy)?")


def as_text(cell: str) -> str:
    """A leading apostrophe tells a spreadsheet that what follows is no formula."""
    return f"'{cell}" if _FORMULA.match(cell) and not _HARMLESS.fullmatch(cell) else cell


def write_sheet(
    out: OutputFolder, name: str, rows: Iterable[Sequence[object]], *, delimiter: str = ","
) -> None:
    with out.write(name) as file:
        text = io.TextIOWrapper(file, "utf-8", newline="")
        cells = ([as_text(c) if isinstance(c, str) else c for c in row] for row in rows)
        csv.writer(text, delimiter=delimiter).writerows(cells)
        text.detach()
