"""Transformer layers that multiply in plain int8, with no calibration data.

OpenVINO's fastest kernels want one fixed range for all inputs, which ruins a transformer: a few of
its channels and tokens are far larger than the rest. Two exact rewrites make one range fit.

A random rotation of the tokens spreads the large channels over all. After a layer norm, each
channel is then close to a standard normal. Other inputs are divided by each token's own peak, and
the result is multiplied by it.
"""

import copy
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from narravid.models.hardware import has_exact_int8
from narravid.models.pooling import ProbeAttention

# The trial pictures are a hard case, on which SigLIP does worse than on real frames.
_MIN_COSINE = 0.975
_LARGE_VOCABULARY = 100_000
# In standard deviations. About one value in 40,000 lies beyond it.
_NORMAL_RANGE = 4.2

_ENCODERS = ("CLIPEncoder", "SiglipEncoder")
_PROBE_HEAD = "SiglipMultiheadAttentionPoolingHead"
# Each norm of their layers, and the linear layers that read it.
_READERS = {
    "layer_norm1": ("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"),
    "layer_norm2": ("mlp.fc1",),
}

# The step, the level of zero, and the lowest and highest level.
Levels = tuple[float, int, int, int]


class Int8Linear(nn.Module):
    """For inputs within the range of `levels`."""

    def __init__(self, linear: nn.Linear, levels: Levels) -> None:
        super().__init__()
        weight, scale = _rounded(linear.weight.detach())
        self.weight = nn.Buffer(weight)
        self.scale = nn.Buffer(scale)
        self.bias = linear.bias
        self.levels = levels

    def product(self, inputs: Tensor) -> Tensor:
        # OpenVINO fuses a product of values rounded like this and int8 weights into one kernel.
        rounded = torch.fake_quantize_per_tensor_affine(inputs, *self.levels)
        return functional.linear(rounded, self.weight.float() * self.scale)

    def forward(self, inputs: Tensor) -> Tensor:
        return self.product(inputs) + self.bias


class PeakInt8Linear(Int8Linear):
    """For inputs of any size."""

    def __init__(self, linear: nn.Linear, *, follows_gelu: bool) -> None:
        # A GELU never goes below -0.17, so most of the 256 levels can be positive.
        super().__init__(linear, (1 / 212, 43, 0, 255) if follows_gelu else (1 / 127, 0, -128, 127))
        self.follows_gelu = follows_gelu

    def forward(self, inputs: Tensor) -> Tensor:
        if self.follows_gelu:
            peak = inputs.amax(dim=-1, keepdim=True).clamp(min=0.85)
        else:
            peak = inputs.abs().amax(dim=-1, keepdim=True).clamp(min=1e-6)
        return self.product(inputs * peak.reciprocal()) * peak + self.bias


class Int8Layers(nn.Module):
    """Stands in for a run of CLIP's or SigLIP's layers, as if it were one."""

    def __init__(self, layers: nn.ModuleList, *, turns_back: bool) -> None:
        super().__init__()
        self.rotation = nn.Buffer(_rotation(layers[0].get_parameter("layer_norm1.weight").numel()))
        self.turns_back = turns_back
        self.layers = nn.ModuleList(_rewritten(layer, self.rotation) for layer in layers)

    def forward(self, tokens: Tensor, *masks: Any, **options: Any) -> Tensor:
        tokens = tokens @ self.rotation
        for layer in self.layers:
            tokens = layer(tokens, *masks, **options)
        return tokens @ self.rotation.T if self.turns_back else tokens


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
def try_int8_layers(tower: Any, embed_trial: Callable[[], Tensor]) -> bool:
    """Give a tower int8 layers, unless its embeddings would suffer. Say whether it has them."""
    encoder: Any = getattr(tower, "encoder", None)
    if not has_exact_int8() or type(encoder).__name__ not in _ENCODERS or len(encoder.layers) < 2:
        return False
    expected = embed_trial()
    exact = _exchange(tower, _int8_modules(tower))
    if functional.cosine_similarity(embed_trial(), expected).mean() >= _MIN_COSINE:
        return True
    _exchange(tower, exact)
    return False


def _int8_modules(tower: Any) -> dict[str, nn.Module]:
    pools_by_probe = type(getattr(tower, "head", None)).__name__ == _PROBE_HEAD
    # The first layer stays as it is: rounding it costs more accuracy than all the others together.
    first = tower.encoder.layers[0]
    layers = Int8Layers(tower.encoder.layers[1:], turns_back=not pools_by_probe)
    modules: dict[str, nn.Module] = {"encoder.layers": nn.ModuleList([first, layers])}
    if pools_by_probe:
        modules["post_layernorm"] = _bare(tower.post_layernorm)
        modules["head.attention"] = ProbeAttention(
            tower.head, tower.post_layernorm, layers.rotation
        )
    return modules


def _exchange(tower: nn.Module, modules: dict[str, nn.Module]) -> dict[str, nn.Module]:
    """Returns the modules that these replace."""
    replaced = {name: tower.get_submodule(name) for name in modules}
    for name, module in modules.items():
        tower.set_submodule(name, module)
    return replaced


def _rotation(width: int) -> Tensor:
    """A random one that keeps the direction (1, 1, ...), and so commutes with a bare layer norm."""
    bases = torch.randn(2, width, width, generator=torch.Generator().manual_seed(0))
    bases[:, :, 0] = 1
    first, second = torch.linalg.qr(bases.double()).Q
    return torch.as_tensor(first @ second.T, dtype=torch.float32)


def _rewritten(exact: Any, rotation: Tensor) -> Any:
    """A copy of a layer that takes and gives rotated tokens."""
    layer = copy.deepcopy(exact)
    for norm_name, readers in _READERS.items():
        norm = layer.get_submodule(norm_name)
        for name in readers:
            linear = layer.get_submodule(name)
            linear.bias += linear.weight @ norm.bias
            linear.weight.copy_((linear.weight * norm.weight) @ rotation)
            layer.set_submodule(name, Int8Linear(linear, (_NORMAL_RANGE / 127, 0, -128, 127)))
        layer.set_submodule(norm_name, _bare(norm))
    has_gelu = "gelu" in type(layer.mlp.activation_fn).__name__.lower()
    for name, follows_gelu in [("self_attn.out_proj", False), ("mlp.fc2", has_gelu)]:
        linear = layer.get_submodule(name)
        linear.weight.copy_(rotation.T @ linear.weight)
        linear.bias.copy_(linear.bias @ rotation)
        layer.set_submodule(name, PeakInt8Linear(linear, follows_gelu=follows_gelu))
    return layer


def _bare(norm: Any) -> nn.LayerNorm:
    return nn.LayerNorm(norm.normalized_shape, norm.eps, elementwise_affine=False)
