"""What the training loop needs to know of a kind of model."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

import numpy as np
from torch import Tensor, nn

from narravid.models.saved import Card
from narravid.training.team import Team


class Sized(Protocol):
    @property
    def nbytes(self) -> int: ...


V = TypeVar("V", bound=Sized)


class Visit(NamedTuple, Generic[V]):
    """A video in a batch. Its draws are its own, so it does not matter which process reads it."""

    video: V
    # Its place among the batch's distinct videos, and how often the batch names it.
    number: int
    times: int
    random: np.random.Generator


class Course(ABC, Generic[V]):
    """A network and its data. Nothing may carry over from one step to the next but the weights.

    Each process reads, draws and embeds its share of a batch, and takes the loss over all shares.
    """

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
    def read(self, video_ids: Collection[str]) -> dict[str, V]:
        """Those that have examples. This and `draw` run on several threads, some steps ahead."""

    @abstractmethod
    def draw(self, visits: Sequence[Visit[V]]) -> Any:
        """A share of a batch. Arrays in tuples reach the next steps as tensors on the device."""

    def confer(self, share: Any, team: Team, random: np.random.Generator) -> Any:
        """Add what a share needs to know of the others. `random` is the same for all."""
        return share

    @abstractmethod
    def embed(self, share: Any, pieces: int) -> Sequence[Tensor]:
        """All the work with weights. If no share's first output has rows, nothing is learned."""

    @abstractmethod
    def loss(self, share: Any, outputs: Sequence[Tensor], pieces: int) -> Tensor:
        """Each output has the rows of all the shares in turn, padded with zeros to one shape."""

    @abstractmethod
    def validate(self) -> float: ...

    def finish(self, team: Team) -> None:
        """Tell the user whatever only the whole run could show."""
