"""Choosing between this machine's workers and a cluster's."""

from contextlib import AbstractContextManager
from pathlib import Path

from narravid.models.hardware import Hardware, default_workers
from narravid.runner.pool import Pool, Workers
from narravid.workers import available_cores


def open_pool(
    size: int, hardware: Hardware, scratch: Path, *, on_cluster: bool
) -> AbstractContextManager[Workers]:
    """A `size` of 0 is as many workers as suit. A cluster's nodes must all see `scratch`."""
    if not on_cluster:
        gpus = [] if hardware.device == "cpu" else [None]
        return Pool(size or available_cores(), models=size or default_workers(hardware), gpus=gpus)
    from narravid.runner.cluster.pool import ClusterPool  # Ray is an extra

    return ClusterPool(scratch, size, hardware)
