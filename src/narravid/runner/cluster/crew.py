"""Keeping in touch with the nodes: taking on those that join, and noticing those that are lost."""

import logging
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import Any
from uuid import uuid4

import ray
from ray.exceptions import RayActorError, RayTaskError

from narravid.errors import CorpusError, ModelError, NarravidError, UsageError
from narravid.files import writing
from narravid.models.hardware import Hardware
from narravid.runner.cluster.members import Member, recruit
from narravid.runner.cluster.node import News, code_digest

log = logging.getLogger(__name__)

# Time is counted in ticks of a second, so that a suspended driver does not blame the nodes.
_TICKS_TO_ANSWER = 120
_TICKS_FOR_ROOM = 10
_TICKS_FOR_A_NEW_NODE = 300


class Crew:
    """Everything here runs in one thread. `later` has that thread call a function."""

    def __init__(
        self,
        scratch: Path,
        most_cores: int,
        wish: Hardware,
        *,
        later: Callable[[Callable[[], None]], None],
        on_joined: Callable[[Member], None],
        on_news: Callable[[Member, News], None],
        on_lost: Callable[[Member], None],
    ) -> None:
        self.members: dict[Member, None] = {}
        self._most_cores, self._wish, self._later = most_cores, wish, later
        self._on_joined, self._on_news, self._on_lost = on_joined, on_news, on_lost
        self._code = code_digest()
        self._idle_ticks = 0
        self._has_had_room = False
        # A node cannot have this folder unless it shares the file system.
        self._witness = _new_folder(scratch)

    def tick(self) -> None:
        for member in list(self.members):
            member.silent_ticks += 1
            if member.silent_ticks > _TICKS_TO_ANSWER:
                self._lose(member, "it does not answer")
        for member in list(recruit(self.members, self._most_cores, self._wish)):
            self.members[member], self._has_had_room = None, True
            self.ask(member, member.actor.inspect.remote(self._witness), self._check)
        self._idle_ticks = 0 if any(m.is_fit for m in self.members) else self._idle_ticks + 1
        if not self._has_had_room and self._idle_ticks > _TICKS_FOR_ROOM:
            wanted = "a free CPU and a free GPU" if self._wish.device == "cuda" else "a free CPU"
            raise NarravidError(f"no node of the Ray cluster has {wanted}: see `ray status`")
        if self._idle_ticks > _TICKS_FOR_A_NEW_NODE:
            raise NarravidError(
                f"the Ray cluster has had no working node for {_TICKS_FOR_A_NEW_NODE} s. "
                "Run the same command to continue"
            )

    def ask(
        self, member: Member, reply: Any, then: Callable[[Member, Any], None] | None = None
    ) -> None:
        """Pass on the reply to a call of a member's actor, unless the member is lost by then."""

        def hear(answer: Future[Any]) -> None:
            if member not in self.members:
                return
            if error := answer.exception():
                self._blame(member, error)
            elif then:
                member.silent_ticks = 0
                then(member, answer.result())

        reply.future().add_done_callback(lambda answer: self._later(partial(hear, answer)))

    def dismiss(self) -> None:
        for member in self.members:
            ray.kill(member.actor)

    def _check(self, member: Member, facts: tuple[str, bool]) -> None:
        code, shares_files = facts
        if code != self._code:
            raise NarravidError(
                f"the node {member.name} has another version of narravid: install the same "
                "one on every node"
            )
        if not shares_files:
            raise NarravidError(
                f"the node {member.name} cannot write to {self._witness.parent}: the output "
                "must be on a file system that every node has, at the same path"
            )
        self.ask(member, member.actor.room_for_models.remote(self._wish), self._admit)

    def _admit(self, member: Member, models: int) -> None:
        log.debug("Working on %s: %d cores, %d GPUs", member.name, member.cores, member.gpus)
        member.models = models
        self._on_joined(member)
        self._listen(member, News())

    def _listen(self, member: Member, news: News) -> None:
        self.ask(member, member.actor.news.remote(), self._listen)
        self._on_news(member, news)

    def _blame(self, member: Member, error: BaseException) -> None:
        if isinstance(error, RayTaskError):
            raise on_node(member, error.cause)
        if isinstance(error, RayActorError) and error.actor_init_failed:
            raise NarravidError(
                f"the node {member.name} cannot start narravid, which every node needs in the "
                f"same version: {str(error).strip().splitlines()[-1]}"
            )
        log.debug("%s", error)
        self._lose(member, type(error).__name__)

    def _lose(self, member: Member, reason: str) -> None:
        del self.members[member]
        ray.kill(member.actor)
        if member.is_fit:
            log.warning("Lost the node %s (%s). Its videos are begun again", member.name, reason)
        self._on_lost(member)


def on_node(member: Member, error: BaseException) -> NarravidError:
    kind = (
        type(error) if isinstance(error, UsageError | CorpusError | ModelError) else NarravidError
    )
    return kind(f"on the node {member.name}: {error}")


def _new_folder(scratch: Path) -> Path:
    with writing(scratch):
        (folder := scratch / uuid4().hex).mkdir(parents=True)
    return folder
