"""Reading safetensors and what `torch.save` wrote, without running any code that the file holds."""

import pickle
import zipfile
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from torch import Tensor

from narravid.errors import ModelError

_SAFETENSORS_JSON_OFFSET = 8
_TAR_MARK_OFFSET = 257


def load_tensors(path: Path) -> Any:
    """Containers, scalars and tensors, on the CPU. Anything else in the file is refused."""
    try:
        with path.open("rb") as file:
            head = file.read(_TAR_MARK_OFFSET + 5)
    except OSError as error:
        raise ModelError(f"cannot read {path}: {error.strerror or error}") from error
    if head.startswith(b"ustar", _TAR_MARK_OFFSET):
        raise ModelError(
            f"{path} is a tar archive, as PyTorch's oldest files are, which cannot be read "
            "safely: use a newer copy of the weights"
        )
    try:
        if head.startswith(b"{", _SAFETENSORS_JSON_OFFSET):
            return load_file(path)
        # Files from before PyTorch 1.6 are not zip archives, and cannot be mapped.
        return torch.load(path, "cpu", weights_only=True, mmap=zipfile.is_zipfile(path))
    except pickle.UnpicklingError as error:
        raise ModelError(f"{path} is damaged, or holds other things than plain tensors") from error
    except Exception as error:  # damage surfaces as whatever the parser trips over
        raise ModelError(f"{path} is damaged, or is not a PyTorch file") from error


def load_state(path: Path) -> dict[str, Tensor]:
    """A network's weights, whether saved bare, inside a trainer's record, or from several GPUs."""
    state = load_tensors(path)
    if isinstance(state, dict):
        state = state.get("state_dict", state)
    if not (isinstance(state, dict) and all(isinstance(v, Tensor) for v in state.values())):
        raise ModelError(f"{path} does not hold a network's weights")
    return {str(key).removeprefix("module."): value for key, value in state.items()}
