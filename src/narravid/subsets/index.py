"""`index.csv`, as V-JEPA reads it: an absolute path, a space and a label on each line."""

import csv
import io
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath

from narravid.errors import NarravidError
from narravid.files import PathLike, replacing
from narravid.subsets.folder import VIDEOS, SubsetFolder

INDEX = "index.csv"


def index_text(rows: Iterable[tuple[Path, str]]) -> str:
    """A path with a space is quoted, since V-JEPA would otherwise cut it there without a word."""
    text = io.StringIO()
    csv.writer(text, delimiter=" ", lineterminator="\n").writerows(rows)
    return text.getvalue()


def rebase(folder: PathLike) -> list[Path]:
    """Point a moved or copied subset's index at the videos beside it, and return their paths.

    Rows and labels stay as they are. V-JEPA retries a missing file for ever, so none may be.
    """
    with SubsetFolder.open(Path(folder).resolve(), create=False) as subset:
        index = subset.path / INDEX
        # Windows' rules take either kind of slash.
        rows = [
            (subset.path / VIDEOS / PureWindowsPath(path).name, label)
            for path, label in read_index(index)
        ]
        if missing := [path for path, _ in rows if not path.is_file()]:
            raise NarravidError(
                f"{len(missing):,} of the {len(rows):,} videos are missing, such as {missing[0]}"
            )
        if subset.journal.may_write(index):
            subset.journal.write(index, index_text(rows))
        else:  # it stays the user's, which `subset` will not replace
            with replacing(index) as file:
                file.write(index_text(rows).encode(errors="surrogateescape"))
    return [path for path, _ in rows]


def read_index(index: Path) -> list[tuple[str, str]]:
    """Each row's path and label, as they are written."""
    try:
        with index.open(encoding="utf-8-sig", errors="surrogateescape", newline="") as file:
            rows = [[cell for cell in row if cell] for row in csv.reader(file, delimiter=" ")]
        return [(path, label) for path, label in filter(None, rows)]
    except OSError as error:
        raise NarravidError(f"cannot read {index}: {error.strerror}") from error
    except (csv.Error, ValueError) as error:
        raise NarravidError(f"{index} has a line that is not a path and a label") from error
