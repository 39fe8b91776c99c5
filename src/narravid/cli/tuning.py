"""Savings for a process that runs one command and nothing else. A library may not make these."""

import atexit
import gc
import sys
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any


def tune_process() -> None:
    # Records come by the million and form no cycles, yet each 700 would start a search for some.
    gc.set_threshold(100_000)
    # Python's last collection would spend 0.4 s on the libraries' objects.
    atexit.register(gc.freeze)
    sys.meta_path[:] = [_WithoutPandas if own is PathFinder else own for own in sys.meta_path]


class _WithoutPandas(PathFinder):
    """pyarrow loads pandas wherever it is installed, which is slow, and no command needs it."""

    @classmethod
    def find_spec(cls, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        return None if name == "pandas" else super().find_spec(name, path, target)
