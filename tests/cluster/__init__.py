"""A real Kubernetes for tests, the demo and benchmarks, with controls to break it."""

from tests.cluster.api import ApiError
from tests.cluster.cluster import Cluster
from tests.cluster.errors import NeedsOwnCluster, NoCluster
from tests.cluster.lifecycle import running
from tests.cluster.namespace import Namespace
from tests.cluster.node import Node
from tests.cluster.proxy import Proxy

__all__ = ["ApiError", "Cluster", "Namespace", "NeedsOwnCluster", "NoCluster", "Node", "Proxy", "running"]
