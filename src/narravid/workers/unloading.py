"""Making room for the next stage's models in a worker, which is quicker than starting another."""

import ctypes
import gc
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import TypeVar

T = TypeVar("T")

_forgetters: list[Callable[[], None]] = []


def loaded_once(load: Callable[..., T]) -> Callable[..., T]:
    """A model's loader that keeps what it has loaded, until `forget_models`."""
    keeper = cache(load)
    _forgetters.append(keeper.cache_clear)
    return keeper


def forget_models() -> None:
    for forget in _forgetters:
        forget()
    gc.collect()
    with suppress(AttributeError, OSError, TypeError):  # only glibc has this, and needs it
        ctypes.CDLL(None).malloc_trim(0)
