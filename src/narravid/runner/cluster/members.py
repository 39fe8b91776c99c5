"""Which nodes take part, and with how much of what they have."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import ray
from ray._private.state import available_resources_per_node
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from narravid.models.hardware import Hardware
from narravid.runner.cluster.node import Node, Shift

_Actor: Any = ray.remote(Node)
# One thread waits for news while the other starts calls. The head need not hear of each.
_OPTIONS = {"max_concurrency": 2, "enable_task_events": False}


@dataclass(eq=False)
class Member:
    """A node with our actor on it. It takes calls once it is found fit and has a shift."""

    id: str
    name: str
    cores: int
    gpus: int
    actor: Any
    # How many workers may hold models. This is the last thing that a fit node is asked.
    models: int = 0
    shift: Shift | None = None
    silent_ticks: int = 0

    @property
    def is_fit(self) -> bool:
        return self.models > 0


def recruit(members: Collection[Member], most_cores: int, wish: Hardware) -> Iterator[Member]:
    """Start an actor with all that is free on each other node. `most_cores` of 0 is no limit."""
    wants_gpus = wish.device != "cpu" and wish.precision != "int8"
    taken = {member.id for member in members}
    offers = [
        (int(free.get("GPU", 0)) * wants_gpus, int(free.get("CPU", 0)), id)
        for id, free in available_resources_per_node().items()
        if id not in taken
    ]
    offers = [(gpus, cores, id) for gpus, cores, id in offers if cores and _suits(gpus, wish)]
    cores_left = (most_cores or float("inf")) - sum(member.cores for member in members)
    if not (offers and cores_left):
        return
    names = {node["NodeID"]: node["NodeManagerHostname"] for node in ray.nodes()}
    for free_gpus, free_cores, id in sorted(offers, reverse=True):
        if not (cores := int(min(free_cores, cores_left))):
            return
        cores_left -= cores
        gpus, here = min(free_gpus, cores), NodeAffinitySchedulingStrategy(id, soft=False)
        actor = _Actor.options(num_cpus=cores, num_gpus=gpus, scheduling_strategy=here, **_OPTIONS)
        yield Member(id, names.get(id, id), cores, gpus, actor.remote(cores))


def _suits(gpus: int, wish: Hardware) -> bool:
    return gpus > 0 or wish.device != "cuda"
