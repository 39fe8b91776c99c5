"""How a run went, and its record for TensorBoard and as a picture."""

import math
import shutil
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from matplotlib.figure import Figure
from tensorboardX import SummaryWriter

from narravid.files import replacing

LOGS = "logs"
CURVE = "curve.png"


@dataclass
class History:
    metric: str
    losses: list[float] = field(default_factory=list)
    # By the number of steps done.
    validations: dict[int, float] = field(default_factory=dict)

    @property
    def steps(self) -> int:
        return len(self.losses)

    @property
    def best_step(self) -> int:
        """The earliest of equals, so the untrained model stays unless it is beaten."""
        return max(self.validations, key=self.validations.__getitem__)

    def summary(self) -> str:
        return (
            f"loss {self.losses[-1]:.3g}, best {self.metric} {max(self.validations.values()):.1f}"
        )


class Logbook:
    """The logs are written afresh from the history, so a resumed run has no step twice."""

    def __init__(self, folder: Path, history: History) -> None:
        shutil.rmtree(folder / LOGS, ignore_errors=True)
        self._folder = folder
        self._history = history
        # A relative name with a colon would be taken for a cloud address.
        self._writer = SummaryWriter(str(folder.resolve() / LOGS), flush_secs=10)
        self._logged = -1

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.catch_up()
        self._writer.close()
        with replacing(self._folder / CURVE) as file:
            _curves(self._history).savefig(file, format="png")

    def catch_up(self) -> None:
        history = self._history
        for step in range(self._logged + 1, history.steps + 1):
            if step and not math.isnan(loss := history.losses[step - 1]):
                self._writer.add_scalar("training/loss", loss, step)
            if step in history.validations:
                self._writer.add_scalar(
                    f"held_out/{history.metric}", history.validations[step], step
                )
        self._logged = history.steps


def _curves(history: History) -> Figure:
    figure = Figure(figsize=(9, 3.5))
    margins = {"left": 0.07, "right": 0.98, "bottom": 0.14}
    loss, held_out = figure.subplots(1, 2, sharex=True, gridspec_kw=margins)
    loss.plot(range(1, history.steps + 1), history.losses)
    loss.set(title="Training loss", xlabel="step")
    held_out.plot(list(history.validations), list(history.validations.values()), marker=".")
    held_out.set(title=f"{history.metric} on held-out videos", xlabel="step")
    if history.validations:
        held_out.axvline(history.best_step, linestyle=":", color="grey", label="kept")
        held_out.legend()
    return figure
