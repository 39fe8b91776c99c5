"""Features: `.npy` files in a folder or in a list, or a dictionary in a `.pth` file."""

import logging
import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from narravid.delimited import read_rows
from narravid.errors import NarravidError
from narravid.formats.importers.folders import files_below, kind_of
from narravid.formats.importers.imported import RESNET, RESNEXT, S3D, ImportedVideo, Rows
from narravid.formats.importers.values import damaged, reading
from narravid.records import Source, Stream
from narravid.sources.names import VIDEO_EXTENSIONS

log = logging.getLogger(__name__)

PAPER_STREAMS = {"2d": RESNET, "3d": RESNEXT}

# Finds the stream of rows of a given width, where the file does not say.
StreamOf = Callable[[int], Stream]


def read_features(path: Path, stream_of: StreamOf) -> Iterator[ImportedVideo]:
    if path.is_dir():
        files = [(_video_of(file.stem), file) for file in files_below(path, ".npy")]
    elif kind_of(path) == "pth":
        return read_tensors(path, stream_of)
    elif kind_of(path) == "npy":
        files = [(_video_of(path.stem), path)]
    else:
        files = list(_listed_files(path))
    if not files:
        raise NarravidError(f"no .npy files found in {path}")
    # Only the headers are read here.
    named = ((id, Rows.checked(str(file), _open(file), partial(_open, file))) for id, file in files)
    return _videos(named, stream_of)


def read_tensors(path: Path, stream_of: StreamOf = lambda _: S3D) -> Iterator[ImportedVideo]:
    """Rows by video, or by "2d" and "3d" and then by video."""
    from narravid.models.weights import load_tensors  # PyTorch takes seconds to import

    content = load_tensors(path)
    if not isinstance(content, dict):
        raise NarravidError(f"{path} does not hold a dictionary of features")
    parts = {
        s: content[key] for key, s in PAPER_STREAMS.items() if isinstance(content.get(key), dict)
    }
    if not parts:
        yield from _videos(_tensor_rows(path, content), stream_of)
    features: dict[str, dict[Stream, Rows]] = defaultdict(dict)
    for stream, tensors in parts.items():
        for id, rows in _tensor_rows(path, tensors):
            features[id][stream] = rows
    yield from (ImportedVideo(Source(id), features=own) for id, own in features.items())


def _videos(named: Iterable[tuple[str, Rows]], stream_of: StreamOf) -> Iterator[ImportedVideo]:
    by_video: dict[str, Rows] = {}
    for id, rows in named:
        first = next(iter(by_video.values()), rows)
        if id in by_video and by_video[id].origin != rows.origin:
            raise NarravidError(
                f"{by_video[id].origin} and {rows.origin} are both for the video {id}"
            )
        if rows.width != first.width:
            raise NarravidError(
                f"{rows.origin} is {rows.width} wide, but {first.origin} is {first.width}"
            )
        by_video[id] = rows
    stream_of = cache(stream_of)
    for id, rows in by_video.items():
        yield ImportedVideo(Source(id), features={stream_of(rows.width): rows})


def _tensor_rows(path: Path, tensors: dict[Any, Any]) -> Iterator[tuple[str, Rows]]:
    import torch

    for key, values in tensors.items():
        if isinstance(values, torch.Tensor):
            values = values.to_dense()
            try:
                is_bf16 = values.dtype == torch.bfloat16
                values = (values.float() if is_bf16 else values).numpy(force=True)
            except TypeError as error:
                raise NarravidError(f"{path}[{key!r}] holds {values.dtype} values") from error
            if values.ndim == 2:
                values = _unpadded(values)
            if not values.any():  # it stands for a video that could not be read
                continue
        yield _video_of(str(key)), Rows.of(f"{path}[{key!r}]", values)


def _unpadded(rows: NDArray[Any]) -> NDArray[Any]:
    """Just Ask fills ActivityNet's videos up to 120 rows with zeros, which are not video."""
    count = len(rows)
    while count and not rows[count - 1].any():
        count -= 1
    return rows[:count]


def _listed_files(path: Path) -> Iterator[tuple[str, Path]]:
    """The files that a table names: from its own folder or, by their name, anywhere below it."""

    @cache
    def by_name() -> dict[str, list[Path]]:
        files = defaultdict(list)
        for file in files_below(path.parent, ".npy"):
            files[file.name].append(file)
        return files

    listed = missing = 0
    with reading(path):
        for line, row in read_rows(path, ("feature_path", "path", "video_path")):
            name = next(row[key] for key in ("feature_path", "path", "video_path") if key in row)
            # NumPy adds the extension when it saves.
            file = path.parent / (name.replace("\\", "/").removesuffix(".npy") + ".npy")
            found = [file] if os.path.isfile(file) else by_name().get(file.name, [])
            if len(found) > 1:
                raise damaged(f"line {line} could mean {found[0]} or {found[1]}: import a folder")
            video = Path((row.get("video_path") or file.name).replace("\\", "/")).name
            listed, missing = listed + 1, missing + (not found)
            if found:
                yield row.get("video_id") or _video_of(video.removesuffix(".npy")), found[0]
    if missing:
        log.warning("%d of the %d files that %s lists are missing", missing, listed, path.name)


def _video_of(name: str) -> str:
    """`a` and `a.mp4` are both `a`."""
    stem, _, extension = name.rpartition(".")
    return stem if stem and extension.lower() in VIDEO_EXTENSIONS else name


def _open(path: Path) -> NDArray[Any]:
    try:
        return np.lib.format.open_memmap(path, mode="r")  # which refuses pickled objects
    except (OSError, ValueError, EOFError) as error:
        raise NarravidError(f"{path} is not an array of numbers: {error}") from error
