"""Reaching a Ray cluster. Ray itself waits for minutes where there is none."""

import logging
import os
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from types import ModuleType
from urllib.parse import urlsplit

from narravid.errors import NarravidError, UsageError
from narravid.settings import AUTO

_SECONDS_TO_ANSWER = 5
_HERE = ("127.0.0.1", "::1", "localhost")
# No usage reports, and one short try to connect in place of twenty long ones.
_SETTINGS = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_gcs_server_port_wait_time_s": "1",
    "RAY_py_gcs_connect_timeout_s": str(_SECONDS_TO_ANSWER),
}
# Whatever its name says, this keeps Ray from swapping loopback for the machine's outward address.
_LOOPBACK = {"RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}


@contextmanager
def connected(address: str) -> Iterator[None]:
    """Join the cluster, if an address is given. A connection of the caller's own stays open."""
    with ExitStack() as stack:
        if address:
            host = None if address == AUTO else _reach(address)
            stack.enter_context(_environment(_SETTINGS | (_LOOPBACK if host in _HERE else {})))
            ray = _import_ray()
            if not ray.is_initialized():
                # Ray prints the cluster's troubles to standard output, which is for results.
                stack.enter_context(redirect_stdout(sys.stderr))
                stack.callback(ray.shutdown)
                _join(ray, address)
            elif address not in (AUTO, joined := ray.get_runtime_context().gcs_address):
                raise UsageError(f"this process is on the Ray cluster {joined}: give that, or auto")
        yield


def _reach(address: str) -> str:
    """The address's host, which has been seen to listen."""
    try:
        parts = urlsplit(f"//{address}")
        host, port = parts.hostname, parts.port
    except ValueError:
        host = port = None
    if not (host and port) or "/" in address:
        raise UsageError(f"ray cannot be {address!r}: give the head node's HOST:PORT, or auto")
    try:
        socket.create_connection((host, port), _SECONDS_TO_ANSWER).close()
    except (OSError, UnicodeError) as error:
        raise NarravidError(f"no Ray cluster answers at {address}: {error}") from error
    return host


@contextmanager
def _environment(defaults: dict[str, str]) -> Iterator[None]:
    added = {name: value for name, value in defaults.items() if name not in os.environ}
    os.environ.update(added)
    try:
        yield
    finally:
        for name in added:
            os.environ.pop(name, None)


def _import_ray() -> ModuleType:
    try:
        import ray
    except ImportError as error:
        raise NarravidError(
            "Ray is not installed. In the folder of narravid's source, run: pip install '.[ray]'"
        ) from error
    return ray


def _join(ray: ModuleType, address: str) -> None:
    import psutil

    if all(process.info["name"] != "raylet" for process in psutil.process_iter(["name"])):
        raise NarravidError(
            "no Ray node runs on this machine. Run narravid on a node of the cluster, or make "
            "this machine one: ray start --address HOST:PORT --num-cpus 0 --num-gpus 0"
        )
    on_termination = signal.getsignal(signal.SIGTERM)
    try:
        ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
    except Exception as error:  # Ray has no one type for these
        reason = str(error.__cause__ or error).partition(" Last connection error")[0].strip()
        raise NarravidError(f"cannot join the Ray cluster at {address}: {reason}") from error
    finally:
        # Ray takes this signal for itself, and never gives it back.
        if on_termination is not None and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, on_termination)
