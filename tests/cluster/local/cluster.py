"""The whole cluster. Its public methods are the controls that tests reach through the keeper."""

import itertools
import shutil
import time
from pathlib import Path

from tests.cluster.api import Object
from tests.cluster.local import cgroups, registry
from tests.cluster.local.control_plane import ControlPlane
from tests.cluster.local.credentials import Credentials
from tests.cluster.local.machine import Machine
from tests.cluster.local.processes import Processes


class LocalCluster:
    def __init__(self, state: Path) -> None:
        self._state = state
        self._processes = Processes(state / "logs")
        self._credentials = Credentials(state / "credentials")
        self._control_plane = ControlPlane(state, self._processes, self._credentials)
        self._cgroups = cgroups.Cgroups(state / "cgroups")
        self._machines: dict[str, Machine] = {}
        self._numbers = itertools.count(1)

    def start(self) -> None:
        self._remove_state()  # of a run whose keeper was killed
        self._state.mkdir(mode=0o700)
        self._credentials.generate()
        self._cgroups.create()
        registry.start(self._state, self._processes)
        self._control_plane.start()
        self.push("busybox", "latest")
        self.start_node(self.reserve_node(), "10Mi", [])
        self._control_plane.await_controllers()

    def stop(self) -> None:
        self._processes.close()
        self._remove_state()

    def credentials(self) -> str:
        return str(self._credentials.folder)

    def push(self, repo: str, tag: str) -> None:
        registry.push(repo, tag)
        if "/" not in repo:  # where a pod's `image: repo:tag` looks for it
            registry.push(f"library/{repo}", tag)

    def restart_apiserver(self, down_for: float) -> None:
        self._processes.kill("kube-apiserver")
        time.sleep(down_for)
        self._control_plane.start_apiserver()

    def reserve_node(self) -> str:
        machine = Machine(next(self._numbers), self._state, self._processes, self._cgroups, self._credentials)
        self._machines[machine.name] = machine
        return machine.name

    def start_node(self, name: str, log_max_size: str, taints: list[Object]) -> None:
        self._machines[name].start(log_max_size, taints)

    def kill_node(self, name: str) -> None:
        self._machines[name].kill()

    def restart_kubelet(self, name: str) -> None:
        self._machines[name].restart_kubelet()

    def _remove_state(self) -> None:
        if self._state.exists():
            self._cgroups.remove()
            shutil.rmtree(self._state)
