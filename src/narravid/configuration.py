"""Turning remembered values, a preset, a file and arguments into checked settings."""

import difflib
import os
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import asdict, fields
from pathlib import Path
from typing import Annotated, Any, TypeVar, cast

from pydantic import Field, TypeAdapter, ValidationError

from narravid.errors import Cause, InputError, UsageError
from narravid.files import PathLike
from narravid.settings import REMEMBERED
from narravid.textfiles import read_text

T = TypeVar("T")


def read_config(path: Path) -> dict[str, Any]:
    """A TOML file's settings. They may be spelled as their flags are, with hyphens."""
    try:
        values = tomllib.loads(read_text(path))
    except InputError as error:
        if error.problem.cause is Cause.EMPTY_FILE:
            return {}
        raise UsageError(f"cannot read {path}: {error.problem.message}") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UsageError(f"{path} is not valid TOML: {error}") from error
    settings = {name.replace("-", "_"): value for name, value in values.items()}
    if len(settings) < len(values):
        raise UsageError(f"{path} has a setting twice, once with hyphens and once without")
    return settings


def given_values(
    kinds: Iterable[type],
    presets: Mapping[str, Mapping[str, Any]],
    preset: str | None,
    config: PathLike | None,
    arguments: Mapping[str, Any],
) -> dict[str, Any]:
    """Values for the fields of `kinds`. Arguments override the file, which overrides the preset."""
    refuse_unknown("preset", [preset] if preset else [], presets)
    from_file = read_config(Path(config)) if config else {}
    values = {**(presets[preset] if preset else {}), **from_file, **arguments}
    refuse_unknown("setting", values, [field.name for kind in kinds for field in fields(kind)])
    return values


def to_remember(values: Mapping[str, Any]) -> dict[str, Any]:
    """Every setting that a corpus remembers: as given and checked, or else its default."""
    return {k: v for kind in REMEMBERED for k, v in asdict(checked(kind, values)).items()}


def refuse_unknown(kind: str, names: Iterable[str], known: Iterable[str]) -> None:
    known = list(known)
    for name in names:
        if name not in known:
            near = difflib.get_close_matches(str(name).lower(), known, n=1)
            hint = f"did you mean {near[0]}?" if near else f"choose from {', '.join(known)}"
            raise UsageError(f"unknown {kind} {name!r}: {hint}")


def checked(kind: type[T], values: Mapping[str, Any]) -> T:
    """A settings dataclass from those of the values that are its own."""
    result = {}
    for field in fields(kind):  # type: ignore[arg-type]
        if field.name not in values:
            continue
        value = values[field.name]
        if isinstance(field.default, tuple) and isinstance(value, str | list | tuple):
            items = [value] if isinstance(value, str) else value
            value = [
                part.strip() for item in items for part in str(item).split(",") if part.strip()
            ]
        bounds = {name: bound for name, bound in field.metadata.items() if name != "help"}
        try:
            adapter = TypeAdapter(cast(Any, Annotated[field.type, Field(**bounds)]))
            result[field.name] = adapter.validate_python(
                os.fspath(value) if isinstance(value, os.PathLike) else value
            )
        except ValidationError as error:
            fault = error.errors()[0]
            raise UsageError(f"{field.name} cannot be {fault['input']!r}: {fault['msg']}") from None
    return kind(**result)
