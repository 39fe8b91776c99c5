"""What the PyTorch networks share: their device, their number of bits, and a check of both."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeVar, cast

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from narravid.models.hardware import Hardware, choose_hardware, has_fast_bf16
from narravid.settings import Device
from narravid.vectors import Vectors

Module = TypeVar("Module", bound=nn.Module)
# The text side of a pretrained image-text encoder.
Encode = Callable[[Sequence[str], Device], Vectors]

DTYPES = {"bf16": torch.bfloat16, "fp16": torch.float16, "fp32": torch.float32}
# Not cuDNN's, which is planned anew for every shape, and so at every step of writing a text.
_ATTENTION = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


def placed(module: Module, hardware: Hardware) -> Module:
    return module.eval().to(hardware.device, DTYPES[hardware.precision])


def prefers_bf16(device: torch.device) -> bool:
    if device.type == "cuda":
        return choose_hardware("cuda").precision == "bf16"
    return device.type == "cpu" and has_fast_bf16()


@contextmanager
def inference() -> Iterator[None]:
    with torch.no_grad(), sdpa_kernel(_ATTENTION):
        yield


def encoded(encode: Encode, texts: Sequence[str], device: torch.device) -> Vectors:
    """Where a network over the encoder runs, but in the encoder's own bits: vectors are cached."""
    with torch.autocast(device.type, enabled=False):
        return encode(texts, cast(Device, device.type))


def trial_pictures(side: int) -> Tensor:
    """Coloured blocks of four sizes, (4, side, side, 3), to check a network against fp32."""
    random = torch.Generator().manual_seed(0)
    grids = (torch.rand(1, 3, cells, cells, generator=random) for cells in (2, 4, 8, 16))
    pictures = torch.cat([functional.interpolate(grid, side) for grid in grids])
    return (255 * pictures).to(torch.uint8).permute(0, 2, 3, 1)
