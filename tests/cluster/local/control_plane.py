"""etcd, the API server, the controllers and the scheduler."""

from pathlib import Path

from tests.cluster.local.credentials import API_PORT, Credentials
from tests.cluster.local.processes import Processes, listening

ETCD_PORT = 12379
ETCD = f"http://127.0.0.1:{ETCD_PORT}"


class ControlPlane:
    def __init__(self, state: Path, processes: Processes, credentials: Credentials) -> None:
        self._state = state
        self._processes = processes
        self._credentials = credentials

    def start(self) -> None:
        self._spawn(
            "etcd",
            f"--data-dir={self._state}/etcd",
            "--unsafe-no-fsync",
            f"--listen-client-urls={ETCD}",
            f"--advertise-client-urls={ETCD}",
            f"--listen-peer-urls=http://127.0.0.1:{ETCD_PORT + 1}",
        )
        self._processes.wait("etcd", lambda: listening(ETCD_PORT))
        self.start_apiserver()
        common = [
            f"--kubeconfig={self._credentials.kubeconfig}",
            "--secure-port=0",
            "--leader-elect=false",
            "--kube-api-qps=500",
            "--kube-api-burst=1000",
        ]
        self._spawn("kube-scheduler", *common)
        self._spawn(
            "kube-controller-manager",
            *common,
            f"--root-ca-file={self._credentials.ca.cert}",
            f"--service-account-private-key-file={self._credentials.serving.key}",
            "--node-monitor-period=2s",
            "--node-monitor-grace-period=20s",
            # Evictions slow down or stop when several nodes die at once, as they do in parallel tests.
            "--node-eviction-rate=10",
            "--secondary-node-eviction-rate=10",
            "--large-cluster-size-threshold=0",
        )

    def start_apiserver(self) -> None:
        credentials = self._credentials
        self._spawn(
            "kube-apiserver",
            f"--etcd-servers={ETCD}",
            # It needs progress reports, which Debian 12's etcd cannot give. Without them, a watch that
            # names no version, as stern's does, starts only once an object of its kind changes.
            "--feature-gates=WatchList=false",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            f"--secure-port={API_PORT}",
            "--endpoint-reconciler-type=none",
            "--service-cluster-ip-range=127.96.0.0/24",
            f"--tls-cert-file={credentials.serving.cert}",
            f"--tls-private-key-file={credentials.serving.key}",
            f"--client-ca-file={credentials.ca.cert}",
            f"--token-auth-file={credentials.token_file}",
            "--authorization-mode=RBAC",
            f"--kubelet-client-certificate={credentials.admin.cert}",
            f"--kubelet-client-key={credentials.admin.key}",
            "--kubelet-preferred-address-types=InternalIP",
            "--service-account-issuer=https://localhost",
            f"--service-account-key-file={credentials.serving.cert}",
            f"--service-account-signing-key-file={credentials.serving.key}",
        )
        self._await("kube-apiserver", "/readyz")

    def await_controllers(self) -> None:
        self._await("kube-controller-manager", "/api/v1/namespaces/default/serviceaccounts/default")

    def _spawn(self, program: str, *flags: str) -> None:
        self._processes.spawn(program, program, *flags)

    def _await(self, program: str, path: str) -> None:
        api = self._credentials.api()
        self._processes.wait(program, lambda: api.find(path))
