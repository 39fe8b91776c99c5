"""Making room for the next stage's models in a worker, which is quicker than starting another."""

import ctypes
import gc
import sys
from contextlib import suppress


def forget_models() -> None:
    """Empty all of narravid's `functools` caches, which is where loaded models are kept."""
    modules = [module for name, module in sys.modules.items() if name.startswith("narravid.")]
    for module in modules:
        for value in vars(module).values():
            if hasattr(type(value), "cache_clear"):
                value.cache_clear()
    gc.collect()
    with suppress(AttributeError, OSError, TypeError):  # only glibc has this, and needs it
        ctypes.CDLL(None).malloc_trim(0)
