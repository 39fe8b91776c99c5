"""CSV files that are safe to open in a spreadsheet."""

import io
from collections.abc import Iterable, Sequence

from narravid.delimited import write_rows
from narravid.formats.outputs import OutputFolder


def write_sheet(
    out: OutputFolder, name: str, rows: Iterable[Sequence[object]], *, delimiter: str = ","
) -> None:
    with out.write(name) as file:
        text = io.TextIOWrapper(file, "utf-8", newline="")
        write_rows(text, rows, delimiter, "\r\n")
        text.detach()
