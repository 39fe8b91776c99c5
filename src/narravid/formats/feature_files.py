"""A folder of `.npy` feature files, one for each video."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from narravid.errors import NarravidError
from narravid.records import Halves
from narravid.sources.names import VIDEO_EXTENSIONS
from narravid.vectors import unit


class FeatureFile(NamedTuple):
    path: Path
    rows: int
    width: int

    def read(self, *, normalise: bool) -> Halves:
        values = _open(self.path)
        with np.errstate(all="ignore"):
            rows = (unit(values) if normalise else values).astype(np.float16)
        if not np.isfinite(rows).all():
            raise NarravidError(f"{self.path} has values that are not finite in float16")
        return np.asarray(rows)


def list_feature_files(folder: Path) -> dict[str, FeatureFile]:
    """Files by video: `a.npy` and `a.mp4.npy` are both `a`'s. Only their headers are read."""
    files: dict[str, FeatureFile] = {}
    for path in sorted(folder.rglob("[!.]*.npy")):
        name = Path(path.stem)
        video = name.stem if name.suffix[1:].lower() in VIDEO_EXTENSIONS else path.stem
        file = FeatureFile(path, *_open(path).shape)
        first = next(iter(files.values()), file)
        if video in files:
            raise NarravidError(f"{files[video].path} and {path} are both for the video {video}")
        if file.width != first.width:
            raise NarravidError(f"{path} is {file.width} wide, but {first.path} is {first.width}")
        files[video] = file
    if not files:
        raise NarravidError(f"no .npy files found in {folder}")
    return files


def _open(path: Path) -> np.ndarray:
    try:
        values = np.lib.format.open_memmap(path, mode="r")  # which refuses pickled objects
    except (OSError, ValueError, EOFError) as error:
        raise NarravidError(f"{path} is not an array of numbers: {error}") from error
    if values.ndim != 2 or not values.size or values.dtype.kind != "f":
        raise NarravidError(f"{path} holds {values.dtype} {values.shape}, not (rows, width) floats")
    return values
