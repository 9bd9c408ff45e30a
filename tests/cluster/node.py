"""A node that one test has to itself."""

from __future__ import annotations

from typing import TYPE_CHECKING

from tests.cluster.api import Object

if TYPE_CHECKING:
    from tests.cluster.cluster import Cluster

RESERVED = {"key": "jobtrail.test/reserved", "effect": "NoSchedule"}


class Node:
    """Only a name until it is started. As a context manager, it is killed and removed at the end."""

    def __init__(self, cluster: Cluster, name: str) -> None:
        self._cluster = cluster
        self.name = name

    def __enter__(self) -> Node:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        self.remove()

    @property
    def pod_spec(self) -> Object:
        """What pins a pod to this node."""
        return {
            "nodeSelector": {"kubernetes.io/hostname": self.name},
            "tolerations": [{**RESERVED, "operator": "Exists"}],
        }

    def start(self, log_max_size: str = "10Mi") -> None:
        """Join the cluster with an empty disk, as an autoscaler's node would, and return when ready."""
        self._cluster.control("start_node", self.name, log_max_size, [RESERVED])

    def kill(self) -> None:
        """Pull the plug: the kubelet and all containers die at once, and the cluster is not told."""
        self._cluster.control("kill_node", self.name)

    def restart_kubelet(self) -> None:
        self._cluster.restart_kubelet(self.name)

    def remove(self) -> None:
        """Delete the Node object, as a cloud controller does once the machine is gone."""
        self._cluster.api.discard(f"/api/v1/nodes/{self.name}")
