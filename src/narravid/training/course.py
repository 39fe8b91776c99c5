"""What the training loop needs to know of a kind of model."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Generic, TypeVar

import numpy as np
from torch import Tensor, nn

from narravid.models.saved import Card

B = TypeVar("B")


class Course(ABC, Generic[B]):
    """A network and its data. Nothing may carry over from one step to the next but the weights."""

    # Parameters that need no gradient stay as they are.
    network: nn.Module
    card: Card
    video_ids: Sequence[str]
    # Those that the examples come from. A run does not resume if they have changed.
    tables: Sequence[str]
    # Whatever else they depend on, such as people's labels.
    other_data: Sequence[object] = ()
    # What `validate` measures, of which more is better.
    metric: str

    def prepare(self, *, shows_progress: bool) -> None:
        """Slow work that is needed only if there is training left to do. It may drop videos."""

    @abstractmethod
    def batch(self, video_ids: Sequence[str], random: np.random.Generator) -> B | None:
        """None if these videos have nothing to learn from.

        This runs in another thread, a step ahead, so it must not use the network or torch's seed.
        """

    @abstractmethod
    def loss(self, batch: B) -> Tensor: ...

    @abstractmethod
    def validate(self) -> float: ...

    def finish(self) -> None:
        """Tell the user whatever only the whole run could show."""
