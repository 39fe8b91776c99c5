"""A model's folder while it is being trained."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import torch

from narravid.errors import NarravidError
from narravid.files import LITTER, replacing, writing
from narravid.locking import lock
from narravid.models.saved import is_trained_model
from narravid.models.weights import load_tensors

_RECIPE = "narravid-run.json"
_CHECKPOINT = "checkpoint.pt"


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @classmethod
    @contextmanager
    def claim(cls, path: Path, recipe: dict[str, Any]) -> Iterator[Self]:
        """Hold a folder that is new, or has this very run. Another's work is never replaced."""
        with writing(path):
            path.mkdir(parents=True, exist_ok=True)
            names = {entry.name for entry in path.iterdir()} - LITTER
            if names and _RECIPE not in names:
                raise NarravidError(f"{path} holds other files: name a new folder for the model")
            with (path / _RECIPE).open("a+", encoding="utf-8") as file:
                if not lock(file):
                    raise NarravidError(f"another run is training into {path}")
                file.seek(0)
                wanted = json.dumps(recipe, indent=2)
                if (held := file.read()) != wanted:
                    if is_trained_model(path) or _CHECKPOINT in names:
                        raise NarravidError(
                            f"{path} has a run with {_difference(held, wanted)}: "
                            "name a new folder, or delete that one"
                        )
                    file.truncate(0)
                    file.write(wanted)
                    file.flush()
                yield cls(path)

    def checkpoint(self) -> Any:
        path = self.path / _CHECKPOINT
        return load_tensors(path) if path.exists() else None

    def save_checkpoint(self, state: dict[str, Any]) -> None:
        try:
            with replacing(self.path / _CHECKPOINT) as file:
                torch.save(state, file)
        except RuntimeError as error:  # which is how torch reports a full disk
            raise NarravidError(f"cannot write a checkpoint to {self.path}: is it full?") from error

    def drop_checkpoint(self) -> None:
        (self.path / _CHECKPOINT).unlink(missing_ok=True)


def _difference(held: str, wanted: str) -> str:
    with suppress(ValueError):  # the file is the user's to delete or damage
        before, now = json.loads(held), json.loads(wanted)
        for name in now:
            if name not in before or before[name] != now[name]:
                return "other data" if name == "data" else f"another {name}"
    return "other settings"
