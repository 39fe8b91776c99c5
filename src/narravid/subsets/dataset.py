"""Random clips from a subset, sampled and cropped as V-JEPA does it."""

import os
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.functional import interpolate
from torch.utils.data import Dataset

from narravid.configuration import checked
from narravid.errors import InputError, NarravidError
from narravid.files import PathLike
from narravid.media import read_frames
from narravid.subsets.crops import random_box
from narravid.subsets.index import INDEX, read_index
from narravid.subsets.settings import Target

# ImageNet's, for levels from 0 to 255.
_MEAN = 255 * torch.tensor([0.485, 0.456, 0.406]).view(3, 1, 1)
_SCALE = 1 / (255 * torch.tensor([0.229, 0.224, 0.225]).view(3, 1, 1))


class ClipDataset(Dataset[torch.Tensor]):
    """Item `i` is a fresh random clip of video `i`: (3, clip_frames, crop, crop), normalised.

    `subset` is a subset's folder, or an index file. Draws follow PyTorch's generator, so they
    differ between a DataLoader's workers and epochs, and `torch.manual_seed` repeats them.
    """

    def __init__(
        self,
        subset: PathLike,
        *,
        clip_frames: int = Target.clip_frames,
        stride: int = Target.stride,
        crop: int = Target.crop,
    ) -> None:
        self._target = checked(Target, {"clip_frames": clip_frames, "stride": stride, "crop": crop})
        index = Path(subset) if os.path.isfile(subset) else Path(subset, INDEX)
        self.paths = [index.absolute().parent / path for path, _ in read_index(index)]
        if not self.paths:
            raise NarravidError(f"{index} lists no videos")

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> torch.Tensor:
        path, target = self.paths[index], self._target
        random = np.random.default_rng(int(torch.randint(2**62, ())))
        pictures = read_frames(
            path, lambda count: clip_indices(count, target.clip_frames, target.stride, random)
        )
        try:
            return augment(pictures, target.clip_frames, target.crop, random)
        except InputError as error:
            # V-JEPA serves another video instead, which hides the loss and can loop for ever.
            hint = "" if os.path.exists(path) else "; after a move, run `narravid rebase`"
            raise NarravidError(f"cannot read {path}: {error.problem.message}{hint}") from None


def clip_indices(
    video_frames: int, clip_frames: int, stride: int, random: np.random.Generator | None = None
) -> list[int]:
    """V-JEPA's frames for a clip: at a random place or, without a generator, at the start.

    They are spread over both ends of the window, so their true step is a little over `stride`.
    A video that is too short ends on a frozen frame.
    """
    span = min(clip_frames * stride, video_frames)
    start = int(random.integers(video_frames - span)) if random and video_frames > span else 0
    moving = np.linspace(start, start + span, span // stride)
    indices = np.pad(moving, (0, clip_frames - len(moving)), constant_values=start + span)
    return [int(index) for index in np.minimum(indices, start + span - 1)]


def augment(
    pictures: Iterable[NDArray[np.uint8]], count: int, crop: int, random: np.random.Generator
) -> torch.Tensor:
    """One random box and flip for all the pictures, resized without antialiasing."""
    clip, box, is_flipped = torch.empty(3, count, crop, crop), None, random.random() < 0.5
    # A picture at a time, and in bytes for as long as can be: that stays in the cache.
    for picture, slot in zip(pictures, clip.unbind(1), strict=True):
        box = box or random_box(picture.shape[1], picture.shape[0], random)
        part = torch.from_numpy(picture[box].copy())[None].permute(0, 3, 1, 2)
        resized = interpolate(part, (crop, crop), mode="bilinear")[0].contiguous()
        slot.copy_(resized.flip(2) if is_flipped else resized).sub_(_MEAN).mul_(_SCALE)
    return clip
