"""A real Ray cluster that listens on 127.0.0.1 only, and contacts nothing else."""

import secrets
import tempfile
from contextlib import contextmanager, suppress

import psutil
import pytest

ENVIRONMENT = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # Nodes take 127.0.0.1 as their address, and do not look for a route to the outside.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    # Workers are as urgent as local ones, which matters on a loaded machine.
    "RAY_worker_niceness": "0",
}


class Cluster:
    def __init__(self):
        from ray import cluster_utils

        self._nodes = cluster_utils.Cluster()

    @property
    def address(self):
        return self._nodes.address

    def add_node(self, cores=1, gpus=0, **environment):
        """The first is the head. Its GPUs need not exist."""
        return self._nodes.add_node(
            num_cpus=cores,
            num_gpus=gpus,
            node_ip_address="127.0.0.1",
            env_vars=environment,
            include_log_monitor=False,
            no_monitor=True,
        )

    def processes(self, *nodes):
        nodes = nodes or self._nodes.list_all_nodes()
        tops = [psutil.Process(top.pid) for node in nodes for _, top in node.live_processes()]
        return [process for top in tops for process in (*top.children(recursive=True), top)]

    def kill_node(self, node):
        """With no warning, and its youngest processes first."""
        processes = self.processes(node)
        for process in sorted(processes, key=lambda process: -process.create_time()):
            with suppress(psutil.NoSuchProcess):
                process.kill()
        self._nodes.remove_node(node, allow_graceful=False)

    def close(self):
        import ray

        ray.shutdown()
        for node in reversed(self._nodes.list_all_nodes()):
            self.kill_node(node)
        self._nodes.shutdown()


@contextmanager
def loopback_cluster():
    """Child processes that are started in the block can join it too."""
    # The paths of Ray's sockets must be short.
    scratch = tempfile.TemporaryDirectory(prefix="ray", dir="/tmp", ignore_cleanup_errors=True)
    with pytest.MonkeyPatch.context() as patch, scratch as folder:
        own = {"RAY_TMPDIR": folder, "RAY_AUTH_TOKEN": secrets.token_hex()}
        for name, value in (ENVIRONMENT | own).items():
            patch.setenv(name, value)
        patch.delenv("RAY_ADDRESS", raising=False)
        patch.setattr("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False)
        # Even with the dashboard and usage reports off, this process would ask the clouds'
        # metadata addresses where it runs, and tell Ray's makers that reports are off.
        patch.setattr("ray._private.node.Node.start_api_server", lambda *_, **__: None)
        cluster = Cluster()
        try:
            yield cluster
        finally:
            cluster.close()
