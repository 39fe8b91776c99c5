"""How the papers' extractors turn a video into each network's input."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from string import digits

import numpy as np
from numpy.typing import NDArray

from narravid.batching import batched
from narravid.models.geometry import Frame, centre_crop


@dataclass(frozen=True, slots=True)
class Recipe:
    # Its `Backbone`, as "module:class". That is named and not imported, since it needs PyTorch.
    backbone: str
    frames_per_second: int
    frames_per_row: int
    short_side: int
    crops: bool
    # A pixel's levels, from 0 to 255, become (level - mean) / spread.
    mean: tuple[float, ...]
    spread: tuple[float, ...]
    has_unit_rows: bool = True
    drops_remainder: bool = False

    @property
    def rows_per_second(self) -> float:
        return self.frames_per_second / self.frames_per_row

    def chunks(self, frames: Iterable[Frame]) -> Iterator[NDArray[np.uint8]]:
        """The frames of each row, (frames, height, width, 3). Every video has at least one."""
        rest = (centre_crop(frame, self.short_side) if self.crops else frame for frame in frames)
        for row, chunk in enumerate(batched(rest, self.frames_per_row)):
            missing = self.frames_per_row - len(chunk)
            if missing and row and self.drops_remainder:
                return
            # S3D's extractor gives no row for under a second of video. Here its last frame is held.
            filler = chunk[-1] if self.drops_remainder else np.zeros_like(chunk[-1])
            yield np.stack(chunk + [filler] * missing)


RECIPES = {
    "resnet": Recipe(
        backbone="residual:ResNet",
        frames_per_second=1,
        frames_per_row=1,
        short_side=224,
        crops=False,
        mean=(0.485 * 255, 0.456 * 255, 0.406 * 255),
        spread=(0.229 * 255, 0.224 * 255, 0.225 * 255),
    ),
    "resnext": Recipe(
        backbone="residual:ResNeXt",
        frames_per_second=24,
        frames_per_row=16,
        short_side=112,
        crops=True,
        mean=(110.6, 103.2, 96.3),
        spread=(1, 1, 1),
    ),
    "s3d": Recipe(
        backbone="s3d:S3D",
        frames_per_second=16,
        frames_per_row=16,
        short_side=224,
        crops=True,
        mean=(0, 0, 0),
        spread=(255, 255, 255),
        has_unit_rows=False,
        drops_remainder=True,
    ),
}


def is_backbone(name: str) -> bool:
    return name.rstrip(digits) in RECIPES


def recipe_for(network: str) -> Recipe:
    """A network's depth, with which its name may end, makes no difference to its input."""
    return RECIPES[network.rstrip(digits)]
