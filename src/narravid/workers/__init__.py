"""Child processes for work that may hang, crash or hold much memory."""

from narravid.workers.process import Worker, available_cores, thread_count
from narravid.workers.signals import Advanced, Signal, Waiting, advance, waiting

__all__ = [
    "Advanced",
    "Signal",
    "Waiting",
    "Worker",
    "advance",
    "available_cores",
    "thread_count",
    "waiting",
]
