"""Reading a pickle without running any code that it names.

Even NumPy's own constructors can be made to take bytes for pointers, so a file gets stand-ins.
"""

import math
import pickle
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import psutil

from narravid.errors import Cause, InputError
from narravid.formats.importers.values import damaged

T = TypeVar("T")

# A pickle cannot be read in parts, and its numbers and texts take this many times their size.
_GROWTH_IN_MEMORY = 4


def load_pickle(path: Path, expected: type[T]) -> T:
    """Containers, scalars and NumPy arrays. Anything else in the file is refused."""
    try:
        _check_size(path)
        with path.open("rb") as file:
            content = _Unpickler(file, encoding="latin1").load()
    except InputError:
        raise
    except OSError as error:
        raise InputError(Cause.UNREADABLE, str(error)) from error
    except Exception as error:  # damage surfaces as whatever the parser trips over
        raise damaged(f"it is damaged, or is not a pickle ({error})") from error
    if not isinstance(content, expected):
        raise damaged(f"it holds a {type(content).__name__}, not a {expected.__name__}")
    return content


def read_entries(path: Path) -> Iterator[tuple[str, Any]]:
    """The names and values of a pickled dictionary, which lets go of each as it is read."""
    content = load_pickle(path, dict)
    for key in list(content):
        yield str(key), content.pop(key)


def _check_size(path: Path) -> None:
    size, most = path.stat().st_size, psutil.virtual_memory().total / _GROWTH_IN_MEMORY
    if size > most:
        raise InputError(
            Cause.OVER_LIMIT,
            f"a pickle is loaded whole, and this machine can hold one of {most / 1e9:.1f} GB, "
            f"not {size / 1e9:.1f}: split it, or import the data from JSON or tables",
        )


class _Dtype:
    def __init__(self, name: str, *flags: object) -> None:
        if not re.fullmatch(r"[biufUSO]\d+", name):
            raise damaged(f"it holds an array of {name}, which is neither numbers nor text")
        self.dtype = np.dtype(object if name[0] == "O" else name)

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.dtype = self.dtype.newbyteorder(state[1])


class _Array(np.ndarray):
    def __setstate__(self, state: tuple[Any, ...]) -> None:
        shape, kind, is_fortran, data = state[-4:]
        dtype = _dtype(kind)
        if dtype.hasobject and len(data) != math.prod(shape):
            raise pickle.UnpicklingError("an array does not have its stated size")
        super().__setstate__((1, shape, dtype, is_fortran, data))


def _dtype(kind: object) -> np.dtype[Any]:
    if not isinstance(kind, _Dtype):
        raise pickle.UnpicklingError("an array has no type")
    return kind.dtype


def _from_buffer(data: Any, kind: object, shape: Any, order: Any, *axes: Any) -> Any:
    if not isinstance(data, bytes | bytearray):
        raise pickle.UnpicklingError("an array has no data")
    values = np.frombuffer(data, _dtype(kind))
    if axes:
        return values.reshape(shape).transpose(*axes).view(_Array)
    return values.reshape(shape, order=order).view(_Array)


def _scalar(kind: object, data: bytes | str) -> Any:
    data = data.encode("latin1") if isinstance(data, str) else data
    return _from_buffer(data, kind, (), "C").item() if _dtype(kind).itemsize else ""


_STAND_INS: dict[str, Callable[..., Any]] = {
    "builtins.bytes": lambda: b"",
    "builtins.dict": dict,
    "builtins.frozenset": frozenset,
    "builtins.list": list,
    "builtins.set": set,
    "codecs.encode": lambda text, _: text.encode("latin1"),
    "collections.OrderedDict": dict,
    "collections.defaultdict": lambda *_: {},
    "numpy.core.multiarray.reconstruct": lambda *_: _Array(0),
    "numpy.core.multiarray.scalar": _scalar,
    "numpy.core.numeric.frombuffer": _from_buffer,
    "numpy.dtype": _Dtype,
    "numpy.ndarray": lambda *_: None,
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Callable[..., Any]:
        # Versions of Python and NumPy differ in these spellings.
        spelling = f"{module}.{name}".replace("__builtin__", "builtins").replace("_", "")
        if spelling not in _STAND_INS:
            raise damaged(
                f"it holds {module}.{name}, and only containers, numbers, text and NumPy arrays "
                "can be read without running code"
            )
        # A file can set attributes on whatever it is given.
        return lambda *arguments: _STAND_INS[spelling](*arguments)
