"""One node's life: boot it, admit it to the cluster, pull its plug."""

import json
import shutil
from pathlib import Path

from tests.cluster.api import MERGE_PATCH, Api, Object, holds
from tests.cluster.local import registry
from tests.cluster.local.cgroups import Cgroups
from tests.cluster.local.credentials import Credentials
from tests.cluster.local.processes import Processes, listening

HERE = Path(__file__).parent
UNINITIALIZED = "node.cloudprovider.kubernetes.io/uninitialized"


class Machine:
    def __init__(
        self, number: int, state: Path, processes: Processes, cgroups: Cgroups, credentials: Credentials
    ) -> None:
        self.name = f"node-{number}"
        self._port = 17000 + number
        self._disk = state / self.name
        self._processes = processes
        self._cgroups = cgroups
        self._credentials = credentials

    def start(self, log_max_size: str, taints: list[Object]) -> None:
        self.kill()
        self._disk.mkdir()
        self._configure_containerd()
        self._configure_kubelet(log_max_size, taints)
        self._init = self._processes.spawn(
            self.name,
            "bash",
            HERE / "boot.sh",
            *self._cgroups.add(self.name),
            NODE=self.name,
            DISK=self._disk,
            KUBECONFIG=self._credentials.kubeconfig,
        )
        api = self._credentials.api()
        self._processes.wait(self.name, lambda: listening(self._port) and self._admit(api))

    def kill(self) -> None:
        self._processes.kill(self.name)
        self._cgroups.discard(self.name)  # returns once every container has died
        shutil.rmtree(self._disk, ignore_errors=True)

    def restart_kubelet(self) -> None:
        killed = self._disk / "kubelet-killed"
        killed.unlink(missing_ok=True)
        self._init.stdin.write(b"\n")
        self._processes.wait(self.name, lambda: killed.exists() and listening(self._port))

    def _admit(self, api: Api) -> bool:
        """Act as the cloud provider, since a kubelet refuses to name a loopback address itself."""
        path = f"/api/v1/nodes/{self.name}"
        node = api.request("GET", path)
        address = {"type": "InternalIP", "address": "127.0.0.1"}
        if address not in node["status"].get("addresses", []):
            node = api.request("PATCH", f"{path}/status", {"status": {"addresses": [address]}}, MERGE_PATCH)
        taints = node["spec"].get("taints", [])
        others = [taint for taint in taints if taint["key"] != UNINITIALIZED]
        if others != taints:
            node["spec"]["taints"] = others
            api.request("PUT", path, node)
        return holds(node, "Ready") and not any(t["key"].startswith("node.kubernetes.io/") for t in others)

    def _configure_containerd(self) -> None:
        cni, hosts = self._disk / "cni", self._disk / "hosts"
        cni.mkdir()
        shutil.copy(HERE / "cni.sh", cni / "loopback")
        (cni / "loopback").chmod(0o755)
        (cni / "none.conf").write_text(
            json.dumps({"cniVersion": "0.3.1", "name": "none", "type": "loopback"})
        )
        # An image name with no registry in it resolves to ours.
        for name in ("docker.io", registry.ADDRESS):
            (hosts / name).mkdir(parents=True)
            (hosts / name / "hosts.toml").write_text(f'server = "http://{registry.ADDRESS}"\n[host]\n')
        (self._disk / "containerd.toml").write_text(f"""
            version = 2
            root = "{self._disk}/containerd"
            disabled_plugins = ["io.containerd.internal.v1.opt"]
            [plugins."io.containerd.grpc.v1.cri"]
            sandbox_image = "busybox"
            restrict_oom_score_adj = true
            disable_apparmor = true
            cni = {{bin_dir = "{cni}", conf_dir = "{cni}"}}
            registry = {{config_path = "{hosts}"}}
        """)

    def _configure_kubelet(self, log_max_size: str, taints: list[Object]) -> None:
        config = {
            "apiVersion": "kubelet.config.k8s.io/v1beta1",
            "kind": "KubeletConfiguration",
            "address": "127.0.0.1",
            "port": self._port,
            "healthzPort": 0,
            "authentication": {
                "anonymous": {"enabled": False},
                "webhook": {"enabled": False},
                "x509": {"clientCAFile": str(self._credentials.ca.cert)},
            },
            "authorization": {"mode": "AlwaysAllow"},
            "registerWithTaints": taints,
            "nodeLeaseDurationSeconds": 16,
            "podLogsDir": str(self._disk / "pod-logs"),
            "containerLogMaxSize": log_max_size,
            # Ask nothing of the host, and leave it alone.
            "cgroupsPerQOS": False,
            # A 1.34 kubelet may take a pod that is deleted as it starts for one that is resized. With no
            # cgroup for the pod, it then crashes, and every later test waits for a node.
            "featureGates": {"InPlacePodVerticalScaling": False},
            "enforceNodeAllocatable": [],
            "failSwapOn": False,
            "makeIPTablesUtilChains": False,
            "oomScoreAdj": 0,
            "resolvConf": "",
            "clusterDNS": ["127.0.0.1"],
            "evictionHard": {"memory.available": "100Mi"},
            "imageGCHighThresholdPercent": 100,
            # Many tests share a node, and none should queue behind another.
            "maxPods": 500,
            "serializeImagePulls": False,
            "registryPullQPS": 0,
            "eventRecordQPS": 1000,
            "eventBurst": 2000,
            "kubeAPIQPS": 1000,
            "kubeAPIBurst": 2000,
        }
        (self._disk / "kubelet.json").write_text(json.dumps(config, indent=2))
