"""ResNet in torchvision's layout, and 3D ResNeXt in that of 3D-ResNets-PyTorch."""

from itertools import count, takewhile

from torch import Tensor, nn

from narravid.models.backbones.layers import Backbone, Convolution, State, global_mean

_STAGE_STRIDES = {"layer1": 1, "layer2": 2, "layer3": 2, "layer4": 2}


class Bottleneck(nn.Module):
    def __init__(self, state: State, name: str, stride: int, *, projects: bool) -> None:
        super().__init__()
        width, group_width = state[f"{name}.conv2.weight"].shape[:2]
        self.residual = nn.Sequential(
            Convolution(state, f"{name}.conv1", f"{name}.bn1"),
            nn.ReLU(inplace=True),
            Convolution(state, f"{name}.conv2", f"{name}.bn2", stride, width // group_width),
            nn.ReLU(inplace=True),
            Convolution(state, f"{name}.conv3", f"{name}.bn3"),
        )
        self.shortcut = (
            Convolution(state, f"{name}.downsample.0", f"{name}.downsample.1", stride)
            if projects
            else nn.Identity()
        )

    def forward(self, maps: Tensor) -> Tensor:
        residual: Tensor = self.residual(maps)
        return residual.add_(self.shortcut(maps)).relu_()


class ResidualNetwork(Backbone):
    """Named for its real depth, so that a ResNet-50's rows never pass for a ResNet-152's."""

    family: str
    axes: int
    is_grouped: bool
    # How much wider a block's output is than its middle.
    widening: int

    @classmethod
    def recognises(cls, state: State) -> bool:
        """Their relatives have the same keys, but other shapes."""
        inner, outer = (state.get(f"layer1.0.{conv}.weight") for conv in ("conv2", "conv3"))
        if inner is None or outer is None:
            return False
        width, group_width, *axes = inner.shape
        found = len(axes), group_width < width, len(outer) // width
        return found == (cls.axes, cls.is_grouped, cls.widening)

    def __init__(self, state: State) -> None:
        super().__init__()
        self._is_2d = self.axes == 2
        blocks = [
            Bottleneck(state, name, 1 if index else stride, projects=not index)
            for stage, stride in _STAGE_STRIDES.items()
            for index, name in enumerate(_block_names(state, stage))
        ]
        self.name = f"{self.family}{3 * len(blocks) + 2}"
        self.layers = nn.Sequential(
            Convolution(state, "conv1", "bn1", stride=2 if self._is_2d else (1, 2, 2)),
            nn.ReLU(inplace=True),
            (nn.MaxPool2d if self._is_2d else nn.MaxPool3d)(3, stride=2, padding=1),
            *blocks,
        )

    def forward(self, pixels: Tensor) -> Tensor:
        return global_mean(self.layers(pixels.squeeze(2) if self._is_2d else pixels).float())


class ResNet(ResidualNetwork):
    family, axes, is_grouped, widening = "resnet", 2, False, 4


class ResNeXt(ResidualNetwork):
    family, axes, is_grouped, widening = "resnext", 3, True, 2


def _block_names(state: State, stage: str) -> list[str]:
    later = (f"{stage}.{index}" for index in count(1))
    return [f"{stage}.0", *takewhile(lambda name: f"{name}.conv1.weight" in state, later)]
