"""Linear layers that multiply in plain int8, with no calibration data.

OpenVINO's fastest kernels want one fixed range for all inputs, which ruins a vision transformer:
a few of its tokens are far larger than the rest. Dividing each token by its own peak first, and
multiplying the result by it, gives those kernels a range that always fits.
"""

import copy
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from narravid.models.tensors import trial_pictures

# The test pictures are a hard case, on which SigLIP does worse than on real frames.
_MIN_COSINE = 0.975
_LARGE_VOCABULARY = 100_000


class Int8Linear(nn.Module):
    def __init__(self, linear: nn.Linear, *, follows_gelu: bool) -> None:
        super().__init__()
        weight, scale = _rounded(linear.weight.detach())
        self.weight = nn.Buffer(weight)
        self.scale = nn.Buffer(scale)
        self.bias = linear.bias
        self.follows_gelu = follows_gelu

    def forward(self, inputs: Tensor) -> Tensor:
        # OpenVINO fuses a product of values rounded like this and int8 weights into one kernel.
        if self.follows_gelu:
            # A GELU never goes below -0.17, so most of the 256 levels can be positive.
            peak = inputs.amax(dim=-1, keepdim=True).clamp(min=0.85)
            levels = (1 / 212, 43, 0, 255)
        else:
            peak = inputs.abs().amax(dim=-1, keepdim=True).clamp(min=1e-6)
            levels = (1 / 127, 0, -128, 127)
        rounded = torch.fake_quantize_per_tensor_affine(inputs * peak.reciprocal(), *levels)
        outputs = functional.linear(rounded, self.weight.float() * self.scale) * peak
        return outputs if self.bias is None else outputs + self.bias


class Int8Embedding(nn.Module):
    """A word table rounded a slice at a time. NNCF needs 2 GB of scratch space for SigLIP 2's."""

    def __init__(self, embedding: nn.Embedding) -> None:
        super().__init__()
        slices = [_rounded(rows) for rows in embedding.weight.detach().split(4096)]
        self.weight = nn.Buffer(torch.cat([weight for weight, _ in slices]))
        self.scale = nn.Buffer(torch.cat([scale for _, scale in slices]))

    def forward(self, ids: Tensor) -> Tensor:
        return functional.embedding(ids, self.weight).float() * functional.embedding(
            ids, self.scale
        )


def use_int8_word_tables(module: nn.Module) -> None:
    for parent in list(module.modules()):
        for name, child in parent.named_children():
            if isinstance(child, nn.Embedding) and child.num_embeddings >= _LARGE_VOCABULARY:
                setattr(parent, name, Int8Embedding(child))


def _rounded(weight: Tensor) -> tuple[Tensor, Tensor]:
    """Rows as int8, and the scale of each."""
    scale = weight.abs().amax(dim=1, keepdim=True).clamp(min=1e-12) / 127
    return (weight / scale).round().to(torch.int8), scale


@torch.no_grad()
def try_int8_linears(tower: Any) -> bool:
    """Give an image tower these layers, unless its embeddings would suffer. Say if it has them."""
    vision = tower.model.vision_model
    if not hasattr(getattr(vision, "encoder", None), "layers"):
        return False
    pictures = trial_pictures(side=tower.shapes()[0][1])
    expected = tower(pictures)
    exact, vision.encoder = vision.encoder, copy.deepcopy(vision.encoder)
    # The first layer stays as it is: rounding it costs more accuracy than all the others together.
    _replace_linears(vision.encoder.layers[1:])
    if functional.cosine_similarity(tower(pictures), expected).mean() >= _MIN_COSINE:
        return True
    vision.encoder = exact
    return False


def _replace_linears(layers: nn.Module) -> None:
    for parent in list(layers.modules()):
        has_gelu = "gelu" in type(getattr(parent, "activation_fn", None)).__name__.lower()
        for name, child in parent.named_children():
            if isinstance(child, nn.Linear):
                setattr(parent, name, Int8Linear(child, follows_gelu=has_gelu and name == "fc2"))
