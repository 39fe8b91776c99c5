"""Flags derived from the settings dataclasses."""

import inspect
from collections.abc import Callable
from dataclasses import Field, fields
from typing import Annotated, Any, TypeVar

from cyclopts import Group, Parameter

from narravid.cli.app import NameOrPath

F = TypeVar("F", bound=Callable[..., Any])


def with_flags(groups: dict[str, Any]) -> Callable[[F], F]:
    """Replace a command's `**settings` with a flag for each field of each titled dataclass.

    Only the flags that were typed are passed on, so they alone override remembered settings.
    """

    def decorate(command: F) -> F:
        signature = inspect.signature(command)
        own = [p for p in signature.parameters.values() if p.kind is not p.VAR_KEYWORD]
        derived = [
            _flag(field, group)
            for title, settings in groups.items()
            for group in [Group.create_ordered(title)]
            for field in fields(settings)
        ]
        command.__signature__ = signature.replace(parameters=own + derived)  # type: ignore[attr-defined]
        command.__annotations__ = {p.name: p.annotation for p in own + derived}
        return command

    return decorate


def _flag(field: Field[Any], group: Group) -> inspect.Parameter:
    is_list = isinstance(field.default, tuple)
    # The library splits a list at its commas, and checks its items.
    kind: Any = list[str] if is_list else field.type
    help = Parameter(help=field.metadata["help"], group=group, show_default=not is_list)
    if kind is str:  # most name a model or a file
        kind = Annotated[NameOrPath, Parameter(metavar="STR")]
    return inspect.Parameter(
        field.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=field.default,
        annotation=Annotated[kind, help],
    )
