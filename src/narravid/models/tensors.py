"""What the PyTorch networks share when they run in fewer bits."""

import torch
from torch import Tensor
from torch.nn import functional

DTYPES = {"bf16": torch.bfloat16, "fp16": torch.float16, "fp32": torch.float32}


def trial_pictures(side: int) -> Tensor:
    """Coloured blocks of four sizes, (4, side, side, 3), to check a network against fp32."""
    random = torch.Generator().manual_seed(0)
    grids = (torch.rand(1, 3, cells, cells, generator=random) for cells in (2, 4, 8, 16))
    pictures = torch.cat([functional.interpolate(grid, side) for grid in grids])
    return (255 * pictures).to(torch.uint8).permute(0, 2, 3, 1)
