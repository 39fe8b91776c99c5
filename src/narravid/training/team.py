"""The processes that train one model together. Without a launcher there is one.

They meet only in `exchange`, which every transfer of tensors begins with. So a process that has
failed can always say so there, and no other is left waiting. Between an exchange and its transfer
nothing may fail, and so nothing may ask for memory.
"""

import atexit
import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from typing import Any, TypeVar

import torch
import torch.distributed as dist
from torch import Tensor

from narravid.errors import NarravidError, UsageError
from narravid.models.pieces import part_of
from narravid.settings import Device
from narravid.training.launch import is_launched

T = TypeVar("T")

# The others wait while one validates or converts a model. A death closes the connection at once.
_PATIENCE = timedelta(days=1)


class _Stopped(NarravidError):
    """What all the processes that are left know already."""


@dataclass(frozen=True)
class _Failure:
    message: str


@dataclass(frozen=True)
class Team:
    device: torch.device
    rank: int = 0
    size: int = 1
    # Messages go over gloo even between GPUs, so that sending one does not wait for the GPU.
    messages: dist.ProcessGroup | None = None
    tensors: dist.ProcessGroup | None = None

    @property
    def leads(self) -> bool:
        return self.rank == 0

    def share(self, count: int) -> slice:
        """This process's run of so many things."""
        return part_of(count, self.rank, self.size)

    def exchange(self, own: T) -> list[T]:
        """What each process has, in order."""
        if self.messages is None:
            return [own]
        said: list[Any] = [None] * self.size
        with _connected():
            dist.all_gather_object(said, own, self.messages)
        for rank, message in enumerate(said):
            if isinstance(message, _Failure):
                raise _Stopped(f"process {rank} stopped: {message.message}")
        return said

    def agree(self, own: object, otherwise: str) -> None:
        if any(theirs != own for theirs in self.exchange(own)):
            raise _Stopped(f"the processes {otherwise}")

    def fill_in(self, tensors: Iterable[Tensor]) -> None:
        """Each is (processes, ...), and has this process's part. It gets those of the others."""
        self.exchange(None)
        with _connected():
            for parts in filter(Tensor.numel, tensors):
                dist.all_gather_single(parts.flatten(0, 1), parts[self.rank], self.tensors)

    def add_gradients(self, parameters: Sequence[Tensor]) -> None:
        """A parameter that no process has used keeps None, and so Adam passes over it."""
        if self.tensors is None:
            return
        gradients = [torch.zeros_like(p) if p.grad is None else p.grad for p in parameters]
        uses = zip(*self.exchange([p.grad is not None for p in parameters]), strict=True)
        for parameter, gradient, users in zip(parameters, gradients, uses, strict=True):
            parameter.grad = gradient if any(users) else None
        used = [p.grad for p in parameters if p.grad is not None]
        with _connected():
            for work in [dist.all_reduce(own, group=self.tensors, async_op=True) for own in used]:
                work.wait()

    def follow_leader(self, parameters: Iterable[Tensor]) -> None:
        if self.tensors is not None:
            self.exchange(None)
            with _connected():
                for parameter in parameters:
                    dist.broadcast(parameter.detach(), 0, self.tensors)


@contextmanager
def teamwork(device: Device) -> Iterator[Team]:
    """Only the leader logs. An error in any process is raised in all."""
    # A tensor knows the number of the caller's GPU, which other threads do not.
    team = _launched(device) if is_launched() else Team(torch.empty(0, device=device).device)
    logger = logging.getLogger("narravid")
    level = logger.level
    logger.setLevel(level if team.leads else logging.ERROR)
    try:
        yield team
        team.exchange(None)
    except _Stopped:
        raise
    except Exception as error:
        with suppress(_Stopped):
            team.exchange(_Failure(str(error) if isinstance(error, NarravidError) else repr(error)))
        raise
    finally:
        logger.setLevel(level)


@cache
def _launched(kind: Device) -> Team:
    """One for the life of the process, since a launcher's meeting place serves only once."""
    if kind == "mps":
        raise UsageError("processes cannot share Apple's GPU: train without a launcher")
    try:
        if not dist.is_initialized():
            dist.init_process_group("gloo")
            atexit.register(dist.destroy_process_group)
        messages = dist.new_group(backend="gloo", timeout=_PATIENCE)
    except (RuntimeError, ValueError) as error:
        raise NarravidError(f"cannot reach the other processes: {_reason(error)}") from error
    team = Team(torch.device("cpu"), dist.get_rank(), dist.get_world_size(), messages, messages)
    team.agree(kind, "have different kinds of device: choose one with --device")
    if kind == "cpu":
        return team
    # A scheduler may show each process its own GPU alone.
    number = int(os.environ.get("LOCAL_RANK", team.rank)) % torch.cuda.device_count()
    if len(set(team.exchange(str(torch.cuda.get_device_properties(number).uuid)))) < team.size:
        raise UsageError("there are more processes than GPUs: launch one for each")
    torch.cuda.set_device(device := torch.device("cuda", number))
    return Team(device, team.rank, team.size, messages, dist.new_group(backend="nccl"))


@contextmanager
def _connected() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        raise _Stopped(f"lost the other processes: {_reason(error)}") from error


def _reason(error: Exception) -> str:
    return str(error).partition("\n")[0]
