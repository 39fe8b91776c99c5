"""The one training loop."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch
from torch import Tensor

from narravid.errors import ModelError
from narravid.meter import Meter
from narravid.models.hardware import choose_hardware, has_fast_bf16
from narravid.training.course import Course
from narravid.training.history import History, Logbook
from narravid.training.runs import RunFolder
from narravid.training.schedule import Schedule
from narravid.training.settings import Training, TrainingOptions


class Trainer:
    def __init__(self, course: Course[Any], settings: Training, options: TrainingOptions) -> None:
        hardware = choose_hardware(options.device)
        self._course = course
        self._settings = settings
        self._options = options
        self._device = hardware.device
        is_fast = has_fast_bf16() if self._device == "cpu" else hardware.precision == "bf16"
        self._uses_bf16 = options.precision == "bf16" or (options.precision == "auto" and is_fast)
        self._schedule = Schedule(settings, course.video_ids)
        self._network = course.network.to(self._device)
        self._learned = {n: p for n, p in self._network.named_parameters() if p.requires_grad}
        self._optimiser = torch.optim.Adam(self._learned.values(), fused=True)
        self._history = History(course.metric)
        self._best: dict[str, Tensor] = {}

    def run(self, folder: RunFolder, *, shows_progress: bool) -> History:
        """Train from the folder's checkpoint on, and leave the network with its best weights."""
        if checkpoint := folder.checkpoint():
            self._restore(checkpoint)
        history, steps = self._history, self._schedule.steps
        meter = Meter("Training", steps, "steps", is_shown=shows_progress, done=history.steps)
        with meter, Logbook(folder.path, history) as logbook:
            if not history.validations:
                self._validate()
            last_saved = time.monotonic()
            for batch in self.batches(range(history.steps, steps)):
                history.losses.append(self.step(history.steps, batch))
                if self._schedule.validates_after(history.steps):
                    self._validate()
                logbook.catch_up()
                meter.note = history.summary()
                meter.advance()
                if time.monotonic() - last_saved >= self._options.checkpoint_seconds:
                    folder.save_checkpoint(self._state())
                    last_saved = time.monotonic()
        self._network.load_state_dict(self._best, strict=False)
        return history

    def step(self, number: int, batch: Any) -> float:
        """One update, and its loss."""
        if batch is None:
            return float("nan")
        torch.manual_seed(self._schedule.random(number, purpose=2).integers(2**63))
        self._network.train()
        with torch.autocast(self._device, torch.bfloat16, enabled=self._uses_bf16):
            loss = self._course.loss(batch)
        if not loss.isfinite():
            raise ModelError(f"the loss is {loss.item()} at step {number}: lower the learning rate")
        loss.backward()
        if limit := self._settings.max_gradient_norm:
            torch.nn.utils.clip_grad_norm_(self._learned.values(), limit)
        self._optimiser.param_groups[0]["lr"] = self._schedule.rate(number)
        self._optimiser.step()
        self._optimiser.zero_grad()
        return loss.item()

    def batches(self, steps: range) -> Iterator[Any]:
        """Each is read while the one before is learned from."""

        def read(step: int) -> Any:
            videos, random = self._schedule.videos(step), self._schedule.random(step, purpose=1)
            return self._course.batch(videos, random)

        with ThreadPoolExecutor(1) as reader:
            coming = [reader.submit(read, step) for step in steps[:1]]
            for step in steps:
                coming += [reader.submit(read, step + 1)] if step + 1 in steps else []
                yield coming.pop(0).result()

    def _validate(self) -> None:
        self._network.eval()
        with torch.no_grad():
            self._history.validations[self._history.steps] = float(self._course.validate())
        if self._history.best_step == self._history.steps:
            self._best = {
                name: p.detach().to("cpu", copy=True) for name, p in self._learned.items()
            }

    def _state(self) -> dict[str, Any]:
        return {
            "weights": {name: parameter.detach() for name, parameter in self._learned.items()},
            "best": self._best,
            "optimiser": self._optimiser.state_dict(),
            "history": vars(self._history),
        }

    def _restore(self, state: dict[str, Any]) -> None:
        self._network.load_state_dict(state["weights"], strict=False)
        self._best = state["best"]
        self._optimiser.load_state_dict(state["optimiser"])
        self._history = History(**state["history"])
