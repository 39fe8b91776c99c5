"""What the networks are made of. Each layer takes its tensors out of a file's state."""

from abc import abstractmethod

from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_weights

State = dict[str, Tensor]

_NORM_EPSILON = 1e-5


class Backbone(nn.Module):
    """From pixels, (batch, 3, frames, height, width), to features, (batch, width), in fp32."""

    name: str

    @classmethod
    @abstractmethod
    def recognises(cls, state: State) -> bool: ...


class Convolution(nn.Module):
    """A centred 2D or 3D convolution, with the batch norm that follows it folded in."""

    def __init__(
        self, state: State, conv: str, norm: str, stride: int | tuple[int, ...] = 1, groups: int = 1
    ) -> None:
        super().__init__()
        kernel = state.pop(f"{conv}.weight").float()
        mean, variance, scale, shift = (
            state.pop(f"{norm}.{part}").float()
            for part in ("running_mean", "running_var", "weight", "bias")
        )
        self.weight, self.bias = fuse_conv_bn_weights(
            kernel, None, mean, variance, _NORM_EPSILON, scale, shift
        )
        self._convolve = functional.conv2d if kernel.ndim == 4 else functional.conv3d
        self._padding = [length // 2 for length in kernel.shape[2:]]
        self._stride, self._groups = stride, groups

    def forward(self, maps: Tensor) -> Tensor:
        return self._convolve(
            maps, self.weight, self.bias, self._stride, self._padding, groups=self._groups
        )


def global_mean(maps: Tensor) -> Tensor:
    """Each channel's mean over time and space, (batch, channels)."""
    return maps.mean(dim=tuple(range(2, maps.ndim)))
