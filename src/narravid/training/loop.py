"""The one training loop."""

import math
import time
from collections.abc import Iterator
from contextlib import nullcontext
from typing import Any

import torch
from torch import Tensor

from narravid.errors import ModelError
from narravid.meter import Meter
from narravid.training.course import Course
from narravid.training.history import History, Logbook
from narravid.training.learner import Learner
from narravid.training.loader import Loader
from narravid.training.runs import RunFolder
from narravid.training.schedule import Schedule
from narravid.training.settings import Training, TrainingOptions
from narravid.training.team import Team

# To look at a loss is to wait for the device.
_SECONDS_BETWEEN_LOOKS = 0.5


class Trainer:
    """All of a team's processes learn. The leader alone validates, keeps the best, and writes."""

    def __init__(
        self, course: Course[Any], settings: Training, options: TrainingOptions, team: Team
    ) -> None:
        self.schedule = Schedule(settings, course.video_ids)
        self.loader = Loader(course, self.schedule, team, options.cache_gb * 1e9)
        self.learner = Learner(course, settings, options, team)
        self._course = course
        self._options = options
        self._team = team
        self._history = History(course.metric)
        self._best: dict[str, Tensor] = {}

    def run(self, folder: RunFolder, *, shows_progress: bool) -> History:
        """Train from the folder's checkpoint on, and leave the leader with the best weights."""
        self._restore(folder)
        history, steps, leads = self._history, self.schedule.steps, self._team.leads
        meter = Meter("Training", steps, "steps", is_shown=shows_progress, done=history.steps)
        with meter, Logbook(folder.path, history) if leads else nullcontext() as logbook:
            if leads and not history.validations:
                self._validate()
            last_saved = time.monotonic()
            for losses in self._looks():
                history.losses += losses
                if logbook is None:
                    continue
                if self.schedule.validates_after(history.steps):
                    self._validate()
                logbook.catch_up()
                meter.note = history.summary()
                meter.advance(len(losses))
                if time.monotonic() - last_saved >= self._options.checkpoint_seconds:
                    state = {"best": self._best, "history": vars(history)}
                    folder.save_checkpoint(self.learner.state() | state)
                    last_saved = time.monotonic()
        # The others' would be mapped from a checkpoint that the leader has since replaced.
        if leads:
            self._course.network.load_state_dict(self._best, strict=False)
        return history

    def steps(self, numbers: range) -> Iterator[Tensor | None]:
        """Take these steps, and give the loss of each as the device will have it."""
        schedule = self.schedule
        for step, share in zip(numbers, self.loader.shares(numbers), strict=True):
            yield self.learner.step(share, schedule.random(step), schedule.rate(step))

    def _looks(self) -> Iterator[list[float]]:
        """Take the steps that are left. Give their losses now and then, and before validating."""
        interval = min(_SECONDS_BETWEEN_LOOKS, self._options.checkpoint_seconds)
        numbers = range(self._history.steps, self.schedule.steps)
        unseen: dict[int, Tensor | None] = {}
        last_look = time.monotonic()
        for step, loss in zip(numbers, self.steps(numbers), strict=True):
            unseen[step] = loss
            if self.schedule.validates_after(step + 1) or time.monotonic() - last_look >= interval:
                yield [_value(step, loss) for step, loss in unseen.items()]
                unseen, last_look = {}, time.monotonic()

    def _validate(self) -> None:
        self._course.network.eval()
        with torch.no_grad():
            self._history.validations[self._history.steps] = float(self._course.validate())
        if self._history.best_step == self._history.steps:
            weights = self.learner.weights.items()
            self._best = {name: weight.detach().to("cpu", copy=True) for name, weight in weights}

    def _restore(self, folder: RunFolder) -> None:
        if state := folder.checkpoint():
            self.learner.restore(state)
            self._best = state["best"]
            self._history = History(**state["history"])
        self._team.agree(self._history.steps, f"must all see the checkpoint in {folder.path}")
        # Machines of different makes draw different first weights from one seed.
        self._team.follow_leader(self._course.network.parameters())


def _value(step: int, loss: Tensor | None) -> float:
    if loss is None:
        return math.nan
    if not math.isfinite(value := loss.item()):
        raise ModelError(f"the loss is {value} at step {step}: lower the learning rate")
    return value
