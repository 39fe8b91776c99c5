"""One update of the weights, the same however many processes and pieces its batch is split into."""

import logging
from typing import Any

import numpy as np
import torch
from torch import Tensor

from narravid.models.batches import is_out_of_memory
from narravid.models.tensors import DTYPES, prefers_bf16
from narravid.training.course import Course
from narravid.training.gathering import Gathering
from narravid.training.settings import Training, TrainingOptions
from narravid.training.team import Team

log = logging.getLogger(__name__)

_MAX_PIECES = 256


class Learner:
    """Nothing here waits for the device."""

    def __init__(
        self, course: Course[Any], settings: Training, options: TrainingOptions, team: Team
    ) -> None:
        self._course = course
        self._team = team
        self._max_norm = settings.max_gradient_norm
        self._dtype = DTYPES[_precision(options, team)]
        self._network = course.network.to(team.device)
        self.weights = {n: p for n, p in self._network.named_parameters() if p.requires_grad}
        self._optimiser = torch.optim.Adam(self.weights.values(), fused=True)
        self._scaler = torch.GradScaler(team.device.type, enabled=self._dtype == torch.float16)
        # Doubles whenever memory runs out.
        self.pieces = 1

    @property
    def loss_scale(self) -> float:
        """What the gradients are multiplied by, so that fp16 does not round them to 0."""
        return self._scaler.get_scale()

    def step(self, share: Any, random: np.random.Generator, rate: float) -> Tensor | None:
        """The batch's loss, or None if it had nothing to learn from."""
        if (loss := self.find_gradients(share, random)) is None:
            return None
        if self._max_norm:
            self._scaler.unscale_(self._optimiser)
            torch.nn.utils.clip_grad_norm_(self.weights.values(), self._max_norm)
        self._optimiser.param_groups[0]["lr"] = rate
        self._scaler.step(self._optimiser)
        self._scaler.update()
        self._optimiser.zero_grad()
        return loss

    def find_gradients(self, share: Any, random: np.random.Generator) -> Tensor | None:
        """Each process passes the whole batch's loss back through its share, so the sum is exact.

        One that runs out of memory tries again by itself: it keeps what the others have sent.
        """
        share = self._course.confer(share, self._team, random)
        gathering = Gathering(self._team)
        if not self._network.training:
            self._network.train()
        while True:
            try:
                loss = self._backward(share, gathering)
                break
            except RuntimeError as error:
                if self.pieces >= _MAX_PIECES or not is_out_of_memory(error):
                    raise
            self._optimiser.zero_grad()
            self.pieces *= 2
            log.info("Out of memory: going on with the same batches in %d pieces", self.pieces)
        self._team.add_gradients(list(self.weights.values()))
        return loss

    def state(self) -> dict[str, Any]:
        return {
            "weights": {name: weight.detach() for name, weight in self.weights.items()},
            "optimiser": self._optimiser.state_dict(),
            "scaler": self._scaler.state_dict(),
        }

    def restore(self, state: dict[str, Any]) -> None:
        self._network.load_state_dict(state["weights"], strict=False)
        self._optimiser.load_state_dict(state["optimiser"])
        if scaler := state.get("scaler"):
            self._scaler.load_state_dict(scaler)

    def _backward(self, share: Any, gathering: Gathering) -> Tensor | None:
        # Cached copies of the weights would add up their pieces' gradients in few bits.
        is_rounded = self._dtype != torch.float32
        with torch.autocast(self._team.device.type, self._dtype, is_rounded, cache_enabled=False):
            outputs = gathering.joined(self._course.embed(share, self.pieces))
            if not len(outputs[0]):
                return None
            loss = self._course.loss(share, outputs, self.pieces)
        scaled = self._scaler.scale(loss)
        if scaled.requires_grad:
            scaled.backward()
        return loss.detach()


def _precision(options: TrainingOptions, team: Team) -> str:
    """One for all: in fp16 the gradients are scaled, and so cannot be added to any others."""
    team.agree(options.precision, "were given different precisions")
    if options.precision != "auto":
        return options.precision
    if all(team.exchange(prefers_bf16(team.device))):
        return "bf16"
    return "fp16" if team.device.type == "cuda" else "fp32"
