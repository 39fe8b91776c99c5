"""Each step's videos and learning rate. Both follow from its number, so a run can resume."""

import math
from collections.abc import Sequence

import numpy as np

from narravid.training.settings import Training

_VALIDATIONS = 20


class Schedule:
    """An epoch visits each video once in a fresh order, and drops the last partial batch."""

    def __init__(self, settings: Training, video_ids: Sequence[str]) -> None:
        self._settings = settings
        self._ids = video_ids
        self._batch_size = min(settings.videos_per_batch, len(video_ids))
        self._steps_per_epoch = len(video_ids) // self._batch_size
        self._epoch, self._order = -1, np.arange(0)
        self.steps = settings.total_steps(self._steps_per_epoch)

    def videos(self, step: int) -> list[str]:
        epoch, place = divmod(step, self._steps_per_epoch)
        if epoch != self._epoch:
            random = np.random.default_rng([self._settings.seed, 0, epoch])
            self._epoch, self._order = epoch, random.permutation(len(self._ids))
        first = place * self._batch_size
        return [self._ids[number] for number in self._order[first : first + self._batch_size]]

    def random(self, step: int, video: int = -1) -> np.random.Generator:
        """For a step's batch as a whole, or for its video of that number."""
        return np.random.default_rng([self._settings.seed, 2 + video, step])

    def rate(self, step: int) -> float:
        settings = self._settings
        if step < settings.warmup_steps:
            return settings.learning_rate * (step + 1) / settings.warmup_steps
        progress = (step - settings.warmup_steps) / (self.steps - settings.warmup_steps)
        # With a set number of steps, an epoch is its share of them, however few the videos are.
        factors = {
            "cosine": (1 + math.cos(math.pi * progress)) / 2,
            "epoch": 0.9 ** (settings.epochs * step // self.steps),
            "none": 1.0,
        }
        return float(settings.learning_rate * factors[settings.decay])

    def validates_after(self, steps_done: int) -> bool:
        return steps_done == self.steps or steps_done % math.ceil(self.steps / _VALIDATIONS) == 0
