"""S3D with gates, in the layouts of the released checkpoint and of the MIL-NCE trainer."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from narravid.models.backbones.layers import Backbone, Convolution, State, global_mean


class S3D(Backbone):
    """Up to the mean of `mixed_5c`. `s3d_text` goes on from there into the joint space."""

    name = "s3d"

    @classmethod
    def recognises(cls, state: State) -> bool:
        return "mixed_5c.conv_b0.conv1.weight" in state

    def __init__(self, state: State) -> None:
        super().__init__()
        takes_colours = state["conv1.conv1.weight"].shape[1] == 3
        self.layers = nn.Sequential(
            _unit(state, "conv1", stride=2) if takes_colours else CellStem(state),
            Pool((1, 3, 3)),
            _unit(state, "conv_2b"),
            _separable_unit(state, "conv_2c"),
            Gate(state, "gating"),
            Pool((1, 3, 3)),
            *(Mixed(state, f"mixed_3{letter}") for letter in "bc"),
            Pool((3, 3, 3)),
            *(Mixed(state, f"mixed_4{letter}") for letter in "bcdef"),
            Pool((2, 2, 2)),
            *(Mixed(state, f"mixed_5{letter}") for letter in "bc"),
        )

    def forward(self, pixels: Tensor) -> Tensor:
        return global_mean(self.layers(pixels).float())


class CellStem(nn.Module):
    """The released first layer, which sees each cell of 2 x 2 x 2 pixels as 24 channels."""

    def __init__(self, state: State) -> None:
        super().__init__()
        self.unit = _unit(state, "conv1")

    def forward(self, pixels: Tensor) -> Tensor:
        batch, colours, frames, height, width = pixels.shape
        cells = pixels.reshape(batch, colours, frames // 2, 2, height // 2, 2, width // 2, 2)
        # A cell's channels run over its frames, rows, columns and colours, and lie side by side.
        cells = cells.permute(0, 2, 4, 6, 3, 5, 7, 1).flatten(4).movedim(4, 1)
        maps: Tensor = self.unit(cells)
        return maps[:, :, 1:, 1:, 1:]


class Pool(nn.Module):
    """Halves each axis that its kernel spans, padding as TensorFlow did in training."""

    def __init__(self, kernel: tuple[int, int, int]) -> None:
        super().__init__()
        self._kernel = kernel
        self._stride = [min(length, 2) for length in kernel]
        self._padding = [zeros for length in kernel[::-1] for zeros in (0, int(length == 3))]

    def forward(self, maps: Tensor) -> Tensor:
        padded = functional.pad(maps, self._padding)
        pooled: Tensor = functional.max_pool3d(padded, self._kernel, self._stride, ceil_mode=True)
        return pooled


class Gate(nn.Module):
    def __init__(self, state: State, name: str) -> None:
        super().__init__()
        self.weight, self.bias = (
            nn.Parameter(state.pop(f"{name}.fc.{part}").float()) for part in ("weight", "bias")
        )

    def forward(self, maps: Tensor) -> Tensor:
        openings = functional.linear(global_mean(maps), self.weight, self.bias).sigmoid()
        return maps * openings[:, :, None, None, None]


class Mixed(nn.Module):
    """An Inception block: four gated branches, side by side."""

    def __init__(self, state: State, name: str) -> None:
        super().__init__()
        branches = [
            [_unit(state, f"{name}.conv_b0")],
            [_unit(state, f"{name}.conv_b1_a"), _separable_unit(state, f"{name}.conv_b1_b")],
            [_unit(state, f"{name}.conv_b2_a"), _separable_unit(state, f"{name}.conv_b2_b")],
            [nn.MaxPool3d(3, stride=1, padding=1), _unit(state, f"{name}.conv_b3_b")],
        ]
        self.branches = nn.ModuleList(
            nn.Sequential(*layers, Gate(state, f"{name}.gating_b{index}"))
            for index, layers in enumerate(branches)
        )

    def forward(self, maps: Tensor) -> Tensor:
        return torch.cat([branch(maps) for branch in self.branches], dim=1)


def _unit(state: State, name: str, number: int = 1, stride: int = 1) -> nn.Module:
    convolution = Convolution(state, f"{name}.conv{number}", f"{name}.bn{number}", stride)
    return nn.Sequential(convolution, nn.ReLU(inplace=True))


def _separable_unit(state: State, name: str) -> nn.Module:
    """A convolution over space, then one over time."""
    return nn.Sequential(_unit(state, name, 1), _unit(state, name, 2))
