"""Child processes for work that may hang, crash or hold much memory."""

from narravid.workers.process import Worker, available_cores, thread_count
from narravid.workers.signals import Advanced, Signal, Waiting, advance, waiting
from narravid.workers.unloading import loaded_once

__all__ = [
    "Advanced",
    "Signal",
    "Waiting",
    "Worker",
    "advance",
    "available_cores",
    "loaded_once",
    "thread_count",
    "waiting",
]
