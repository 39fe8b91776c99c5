"""Joining the outputs of a batch's shares, so that each process can take the loss over all."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn.functional import pad

from narravid.models.pieces import stacked
from narravid.training.team import Team

Form = tuple[torch.Size, torch.dtype]


class Gathering:
    """For one batch. A process that has run out of memory may ask again, and nothing is sent twice.

    The others go on waiting for whatever it has yet to send.
    """

    def __init__(self, team: Team) -> None:
        self._team = team
        # For each output: every process's form of it, and (processes, ...) with room for each.
        self._forms: list[Sequence[Form]] = []
        self._parts: list[Tensor] = []

    def joined(self, outputs: Sequence[Tensor]) -> Sequence[Tensor]:
        """Each with the rows of all the shares in turn. Gradients reach this process's own."""
        if self._team.tensors is None:
            return outputs
        if not self._forms:
            forms = self._team.exchange([(output.shape, output.dtype) for output in outputs])
            self._forms = list(zip(*forms, strict=True))
        if not self._parts:
            parts = list(map(self._with_room, outputs, self._forms))
            self._team.fill_in(parts)
            self._parts = parts
        return list(map(self._joined, outputs, self._forms, self._parts))

    def _with_room(self, own: Tensor, forms: Sequence[Form]) -> Tensor:
        """A share without rows has no width or type either."""
        filled = [form for form in forms if form[0][0]] or forms
        largest = [max(sizes) for sizes in zip(*(shape for shape, _ in filled), strict=True)]
        parts = torch.zeros(len(forms), *largest, dtype=filled[0][1], device=self._team.device)
        if len(own):
            parts[self._team.rank] = _padded(own.detach(), largest)
        return parts

    def _joined(self, own: Tensor, forms: Sequence[Form], parts: Tensor) -> Tensor:
        shares = [part[: shape[0]] for part, (shape, _) in zip(parts, forms, strict=True)]
        if len(own):
            shares[self._team.rank] = _padded(own, shares[self._team.rank].shape)
        return stacked(shares)


def _padded(tensor: Tensor, shape: Sequence[int]) -> Tensor:
    if tensor.shape == tuple(shape):
        return tensor
    shortfalls = [wanted - size for size, wanted in zip(tensor.shape, shape, strict=True)]
    return pad(tensor, [side for shortfall in reversed(shortfalls) for side in (0, shortfall)])
