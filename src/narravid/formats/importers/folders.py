"""Which of a benchmark's files to read, and what their names say."""

import logging
import os
import re
from collections.abc import Iterable, Iterator
from fnmatch import translate
from pathlib import Path

from narravid.errors import NarravidError
from narravid.sources.names import is_system_name

log = logging.getLogger(__name__)

_SPLIT = re.compile(r"(?<![a-z])(?:train|val|test)|(?<=train)val|(?<=public)te[cs]t")


def files_in(folder: Path, patterns: str) -> list[Path]:
    """The files that match any of some patterns, in any letter case, in the patterns' order."""
    try:
        # Names are far cheaper than paths, and a folder may hold a file for every video.
        names = [name for name in os.listdir(folder) if name[0] != "."]  # noqa: PTH208
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise NarravidError(f"cannot read {folder}: {error.strerror}") from error
    tests = (re.compile(translate(pattern), re.IGNORECASE).match for pattern in patterns.split())
    found = dict.fromkeys(name for test in tests for name in sorted(filter(test, names)))
    return [folder / name for name in found if not (folder / name).is_dir()]


def files_below(folder: Path, extension: str) -> Iterator[Path]:
    """At any depth and in order of name, but nothing hidden, such as an editor's copies."""
    for parent, folders, names in os.walk(folder, onerror=_warn_of_unreadable):
        folders[:] = sorted(name for name in folders if not is_system_name(name))
        place = Path(parent)
        for name in sorted(names):
            if name.endswith(extension) and not is_system_name(name):
                yield place / name


def _warn_of_unreadable(error: OSError) -> None:
    log.warning("Passed over %s: %s", error.filename, error.strerror)


def choose(path: Path, *forms: str) -> list[Path]:
    """A file itself, or a folder's files of the first form that it has.

    A folder often holds the same data in several forms, which would count twice.
    """
    if not path.is_dir():
        return [path]
    found = [files for form in forms if (files := files_in(path, form))]
    if not found:
        raise NarravidError(f"{path} has none of these files: {', '.join(' '.join(forms).split())}")
    if others := sorted({file for files in found[1:] for file in files} - set(found[0])):
        log.info("Reading %s, and not %s", _names(found[0]), _names(others))
    return found[0]


def split_named(path: Path) -> str:
    """The split that a file's name states."""
    splits = splits_in_name(path)
    if len(splits) != 1:
        raise NarravidError(f"cannot import {path}: its name must say one of train, val and test")
    return splits.pop()


def splits_in_name(path: Path) -> set[str]:
    return {name.replace("tect", "test") for name in _SPLIT.findall(path.stem.lower())}


def kind_of(path: Path) -> str:
    """A file's extension, in one spelling."""
    extension = path.suffix[1:].lower()
    return {"pickle": "pkl", "pt": "pth"}.get(extension, extension)


def _names(files: Iterable[Path]) -> str:
    return ", ".join(file.name for file in files)
