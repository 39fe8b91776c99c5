"""Running one of the papers' networks over a video's frames."""

import copy
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from narravid.batching import batched
from narravid.errors import ModelError
from narravid.models.backbones.layers import Backbone
from narravid.models.backbones.loading import load_network
from narravid.models.backbones.recipes import recipe_for
from narravid.models.batches import Backoff, ahead
from narravid.models.geometry import Frame, scaled_size
from narravid.models.hardware import Hardware, has_fast_bf16
from narravid.models.tensors import DTYPES, trial_pictures
from narravid.records import Halves
from narravid.workers import loaded_once

_MIN_COSINE = 0.99
_TRIAL_SIDE = 112
_CPU_FRAMES_AT_ONCE = 4
_ACCELERATOR_FRAMES_AT_ONCE = 128


class BackboneEncoder:
    def __init__(self, path: Path, hardware: Hardware) -> None:
        self._path, self._hardware = path, hardware
        exact = load_network(path).to(hardware.device)
        self.recipe = recipe_for(exact.name)
        frames = _CPU_FRAMES_AT_ONCE if hardware.device == "cpu" else _ACCELERATOR_FRAMES_AT_ONCE
        self._batch_size = max(1, frames // self.recipe.frames_per_row)
        self._in_parts = Backoff()
        self._network = self._fastest(exact, _wanted_dtype(hardware))

    def frame_size(self, width: int, height: int) -> tuple[int, int]:
        return scaled_size(width, height, self.recipe.short_side)

    def rows(self, frames: Iterable[Frame]) -> Iterator[Halves]:
        """The rows for RGB frames of `frame_size`, of which two batches at most are held."""
        batches = map(np.stack, batched(self.recipe.chunks(frames), self._batch_size))
        for batch in ahead(batches, self._hardware):
            features = self._features(self._network, torch.from_numpy(batch))
            rows = (
                functional.normalize(features) if self.recipe.has_unit_rows else features
            ).half()
            if not rows.isfinite().all():
                raise ModelError(f"{self._path} gives features that are not finite in float16")
            yield from rows.numpy()

    def _features(self, network: Backbone, chunks: Tensor) -> Tensor:
        """`chunks` are bytes, (batch, frames, height, width, 3)."""
        return torch.cat(self._in_parts(partial(self._run, network), chunks))

    @torch.inference_mode()
    def _run(self, network: Backbone, chunks: Tensor) -> Tensor:
        device = self._hardware.device
        mean, spread = torch.tensor([self.recipe.mean, self.recipe.spread], device=device)
        pixels = chunks.to(device).float().sub_(mean).div_(spread)
        features: Tensor = network(pixels.to(next(network.parameters()).dtype).movedim(4, 1))
        return features.cpu()

    def _fastest(self, exact: Backbone, dtype: torch.dtype) -> Backbone:
        """The network in fewer bits, if these weights bear that.

        Fixed pictures decide, so that no video's rows depend on which video came first.
        """
        if dtype == torch.float32:
            return exact
        rounded = copy.deepcopy(exact).to(dtype)
        pictures, length = trial_pictures(_TRIAL_SIDE), self.recipe.frames_per_row
        frames = pictures.repeat_interleave(max(1, length // len(pictures)), dim=0)
        chunks = frames.unflatten(0, (-1, length))
        expected, found = (self._features(network, chunks) for network in (exact, rounded))
        cosines = functional.cosine_similarity(expected, found)
        return rounded if cosines.min() >= _MIN_COSINE else exact


def _wanted_dtype(hardware: Hardware) -> torch.dtype:
    if hardware.precision == "int8":  # a CPU's default, of which these networks have no form
        return torch.bfloat16 if has_fast_bf16() else torch.float32
    return DTYPES[hardware.precision]


backbone_encoder = loaded_once(BackboneEncoder)
