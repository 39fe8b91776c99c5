"""The user's cache of converted models."""

import os
import shutil
import socket
from collections.abc import Callable, Sequence
from pathlib import Path

import platformdirs

from narravid.digests import digest
from narravid.errors import ModelError
from narravid.locking import lock


def cache_root() -> Path:
    return Path(os.environ.get("NARRAVID_CACHE") or platformdirs.user_cache_dir("narravid"))


def cached_folder(kind: str, key: str, fill: Callable[[Path], None]) -> Path:
    """A folder that `fill` writes once, however many processes ask, and that appears whole."""
    folder = cache_root().resolve() / kind / key
    if folder.is_dir():
        return folder
    # Some shared file systems lock within one machine only, so each machine has its own draft.
    draft = folder.with_name(f"{key}.{socket.gethostname()}.draft")
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with (folder.parent / ".lock").open("a") as file:
            lock(file, wait=True)
            if not folder.is_dir():
                shutil.rmtree(draft, ignore_errors=True)
                draft.mkdir()
                try:
                    fill(draft)
                    draft.rename(folder)
                except OSError:
                    if not folder.is_dir():  # else another machine was first
                        raise
                finally:
                    shutil.rmtree(draft, ignore_errors=True)
    except OSError as error:
        raise ModelError(
            f"cannot fill the model cache: {error}. NARRAVID_CACHE names another folder for it"
        ) from error
    return folder


def cached_fact(kind: str, files: Sequence[Path], find: Callable[[], str]) -> str:
    """Something that takes seconds to read from files, kept for as long as they are untouched."""

    def note(folder: Path) -> None:
        (folder / "fact").write_text(find(), encoding="utf-8")

    try:
        stats = {str(file): file.stat() for file in files}
    except OSError as error:
        raise ModelError(f"cannot read {error.filename}: {error.strerror}") from error
    state = digest({name: (s.st_size, s.st_mtime_ns, s.st_ctime_ns) for name, s in stats.items()})
    return (cached_folder(kind, state, note) / "fact").read_text(encoding="utf-8")
