"""Recognising a network from a file's keys and shapes."""

from pathlib import Path
from pkgutil import resolve_name

import torch

from narravid.errors import ModelError
from narravid.models.backbones.layers import Backbone, State
from narravid.models.backbones.recipes import RECIPES, recipe_for
from narravid.models.weights import load_state

# Feature rows come from below the classifier, and from neither side of S3D's joint space.
_HEADS = ("fc.", "text_module.")
_TRIAL_SIDE = 32


def load_network(path: Path) -> Backbone:
    """The file's network, in fp32 on the CPU. Every tensor must have its place, and fit it."""
    state = load_state(path)
    try:
        network = _assemble(state)
        _try_out(network)
    except KeyError as error:
        raise _refusal(path, f"it lacks {error.args[0]}") from error
    except (IndexError, RuntimeError, ValueError) as error:
        raise _refusal(path, str(error).partition("\n")[0]) from error
    return network


def _assemble(state: State) -> Backbone:
    kinds = (resolve_name(f"{__package__}.{recipe.backbone}") for recipe in RECIPES.values())
    if not (kind := next((kind for kind in kinds if kind.recognises(state)), None)):
        raise ValueError("its keys or shapes are those of another network")
    network: Backbone = kind(state)
    for key in state:
        if not (key.startswith(_HEADS) or key.endswith(".num_batches_tracked")):
            raise ValueError(f"{key} has no place in them")
    return network.requires_grad_(False)


def _try_out(network: Backbone) -> None:
    frames = recipe_for(network.name).frames_per_row
    if not network(torch.ones(1, 3, frames, _TRIAL_SIDE, _TRIAL_SIDE)).isfinite().all():
        raise ValueError("its weights give values that are not finite")


def _refusal(path: Path, reason: str) -> ModelError:
    return ModelError(
        f"{path} is neither a model's folder nor the weights of ResNet-152, 3D ResNeXt-101 or "
        f"S3D: {reason}"
    )
