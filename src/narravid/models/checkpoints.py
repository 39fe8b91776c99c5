"""A model by its name on the Hugging Face Hub, by its folder, or by its file of weights."""

import io
import logging
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import huggingface_hub as hub

from narravid.digests import digest, file_digest
from narravid.errors import ModelError
from narravid.models.backbones import identify
from narravid.models.backbones.recipes import recipe_for
from narravid.models.cache import cached_fact, cached_folder
from narravid.records import Stream
from narravid.workers.signals import Waiting, send

log = logging.getLogger(__name__)

_DESCRIPTIONS = ("*.json", "*.txt", "*.model")
# transformers reads the second kind with `weights_only`, so neither can run code.
_WEIGHTS = ("model*.safetensors", "pytorch_model*.bin")
# A name that ends so is a mistyped path, and not worth asking the Hub for.
_FILE_SUFFIXES = (".pt", ".pth", ".safetensors")


@dataclass(frozen=True, slots=True)
class Checkpoint:
    """Exact weights: `revision` is a commit of the Hub, or a digest of files on this machine."""

    name: str
    revision: str

    def folder(self) -> Path:
        """The model's files, which are downloaded if this is their first use."""
        if is_file(self.name):
            raise ModelError(f"{self.name} is a video network, which can only be the encoder")
        if is_folder(self.name):
            return Path(self.name)
        receipt = cached_folder("downloads", digest(self.name, self.revision), self._list_files)
        files = (receipt / "files.txt").read_text(encoding="utf-8").splitlines()
        found = [hub.try_to_load_from_cache(self.name, f, revision=self.revision) for f in files]
        if all(isinstance(path, str) for path in found):
            return Path(str(found[0])).parent
        with _hub_errors(self.name):
            return Path(
                hub.snapshot_download(
                    self.name, revision=self.revision, allow_patterns=files, tqdm_class=_relay()
                )
            )

    def _list_files(self, receipt: Path) -> None:
        with _hub_errors(self.name):
            offered = hub.snapshot_download(
                self.name, revision=self.revision, dry_run=True, tqdm_class=_relay()
            )
        wanted = set(_wanted([file.filename for file in offered], self.name))
        size = sum(f.file_size or 0 for f in offered if f.filename in wanted and f.will_download)
        if size:
            log.info("Downloading %s (%s MB), once", self.name, f"{size / 1e6:,.0f}")
        (receipt / "files.txt").write_text("\n".join(sorted(wanted)), encoding="utf-8")


def is_folder(name: str) -> bool:
    """Whether a name that went through `canonical_name` is a folder's or a file's."""
    return Path(name).is_absolute()


def is_file(name: str) -> bool:
    return is_folder(name) and os.path.isfile(name)


def canonical_name(name: str) -> str:
    """An absolute path, which means the same from any directory, or a Hub name as it is."""
    path = Path(name).expanduser()
    if os.path.isfile(path) or path.suffix in _FILE_SUFFIXES:
        # A link to a file is not followed: what belongs with it lies beside the link.
        return str(path.parent.resolve() / path.name)
    return str(path.resolve()) if name and (path.is_dir() or name[0] in ".~") else name


def find_checkpoint(name: str) -> Checkpoint:
    """Look a model up. The network is used only for a name that has never been fetched."""
    if not is_folder(name):
        return Checkpoint(name, _config_folder(name).name)
    if not os.path.exists(name):
        raise ModelError(f"there is no model at {name}")
    path = Path(name)
    return Checkpoint(name, _weights_digest(path) if path.is_file() else _folder_digest(path))


def embedding_width(checkpoint: Checkpoint) -> int:
    """The width of an image-text model's vectors, found without its weights."""
    name = checkpoint.name

    def width_in(folder: Path) -> str:
        from transformers import AutoConfig, logging

        logging.set_verbosity_error()
        config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
        return str(getattr(config, "projection_dim", None) or config.vision_config.hidden_size)

    try:
        folder = Path(name) if is_folder(name) else _config_folder(name)
        return int(cached_fact("widths", [folder / "config.json"], lambda: width_in(folder)))
    except (AttributeError, OSError, ValueError) as error:
        raise ModelError(f"{name} is not a CLIP-like image-text model") from error


def _config_folder(name: str) -> Path:
    """A Hub model's snapshot, which is named for its commit, with at least its configuration."""
    with _hub_errors(name):
        config = hub.try_to_load_from_cache(name, "config.json")
        if not isinstance(config, str):
            config = hub.hf_hub_download(name, "config.json", tqdm_class=_relay())
    return Path(config).parent


def stream_made_by(name: str, streams: Sequence[Stream]) -> Stream | None:
    """The latest of a model's streams. Files are known by their content, a Hub model by name."""
    if is_folder(name):
        if not os.path.exists(name) and any(stream.encoder == name for stream in streams):
            raise ModelError(
                f"{name}, which made the corpus's features, has moved or gone: build with its new "
                "place as the encoder, which recomputes nothing"
            )
        revision = find_checkpoint(name).revision
        return next((s for s in reversed(streams) if s.revision == revision), None)
    return next((s for s in reversed(streams) if s.encoder == name), None)


def stream_for(name: str, streams: Sequence[Stream]) -> Stream:
    """An encoder's stream. A Hub model stays at the revision that the corpus began with."""
    if known := stream_made_by(name, streams):
        return replace(known, encoder=name)
    revision = find_checkpoint(name).revision
    if is_file(name):
        network = identify(Path(name))
        return Stream(name, revision, recipe_for(network).rows_per_second, network)
    return Stream(name, revision)


def identity(name: str) -> str:
    """What a result depends on, found offline: a Hub model's name, or a folder's content."""
    return find_checkpoint(name).revision if is_folder(name) else name


def _wanted(files: list[str], model: str) -> list[str]:
    files = [name for name in files if "/" not in name]
    for pattern in _WEIGHTS:
        if weights := [name for name in files if fnmatch(name, pattern) and "fp32" not in name]:
            return weights + [n for n in files if any(fnmatch(n, p) for p in _DESCRIPTIONS)]
    raise ModelError(f"{model} is not a transformers model: it has no model.safetensors")


def _folder_digest(folder: Path) -> str:
    if not (folder / "config.json").is_file():
        raise ModelError(f"{folder} is not a model folder: it has no config.json")
    names = sorted(_wanted([path.name for path in folder.iterdir()], str(folder)))
    files = [folder / name for name in names]
    return cached_fact("digests", files, lambda: digest(names, list(map(file_digest, files))))


def _weights_digest(file: Path) -> str:
    identify(file)  # which refuses any other file before a corpus is touched
    return cached_fact("digests", [file], lambda: file_digest(file))


@contextmanager
def _hub_errors(name: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ModelError(f"{name!r} is neither a folder nor a model's name") from error
    except Exception as error:  # the Hub's client lets through those of its HTTP library too
        cause = error.__cause__ or error
        raise ModelError(
            f"cannot fetch the model {name} from the Hugging Face Hub: check its name and the "
            f"network, or name a folder that holds it ({str(cause).strip().partition(chr(10))[0]})"
        ) from error


def _relay() -> Any:
    """A progress bar that hands its line to the build's display instead of printing it."""
    from tqdm import tqdm

    class Relay(tqdm):  # type: ignore[misc]
        def __init__(self, *arguments: Any, **options: Any) -> None:
            options.pop("name", None)
            super().__init__(*arguments, **options | {"leave": False, "file": io.StringIO()})

        def display(self, msg: str | None = None, pos: int | None = None) -> None:
            if self.unit == "B" and self.n:
                line = self.format_meter(**self.format_dict | {"ncols": 0, "prefix": "Downloading"})
                send(Waiting(line))

    # Its own lock holds a semaphore, which Python 3.14 reports as leaked when a worker is ended.
    Relay.set_lock(threading.RLock())
    return Relay
