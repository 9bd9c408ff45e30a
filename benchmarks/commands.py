"""The command lines of jobtrail, out of its unpacked zip, and of its peers."""

import json
import subprocess
import sys
from pathlib import Path

from benchmarks.process import PROGRAMS, Command
from tests.airflow.environments import WITH_CNCF
from tests.cluster import Namespace, programs
from tests.cluster.api import Object
from tests.release.source import unpack
from tests.rundeck import Plugin
from tools import dist


class Commands:
    """Each takes the kubeconfig to use, which also names the namespace."""

    def __init__(self, home: Path) -> None:
        self._home = home
        self.wheel = dist.wheel(home)
        self._plugin = _installed(dist.rundeck_zip(self.wheel, home), home / "plugin")
        self._python, self._library = self._plugin.bin / "python3", self._plugin.base / "lib"

    def step(self, kubeconfig: Path, job: str = "work") -> Command:
        """The Rundeck step that waits."""
        return self._step(self._plugin, kubeconfig, job)

    def released_step(self, commit: str, kubeconfig: Path) -> Command:
        """The same, out of the zip that an earlier commit builds."""
        folder = self._home / commit
        folder.mkdir()
        source = unpack(commit, folder)
        subprocess.run([sys.executable, "-m", "tools.dist"], cwd=source.root, check=True, capture_output=True)
        (archive,) = source.root.glob("dist/jobtrail-rundeck-*.zip")
        return self._step(_installed(archive, folder / "plugin"), kubeconfig, "work")

    def jobtrail(self, kubeconfig: Path, *arguments: str) -> Command:
        argv: list[str | Path] = [self._python, "-m", "jobtrail", *arguments]
        return self._command(argv, kubeconfig, PYTHONPATH=str(self._library))

    def follower(self, kubeconfig: Path, *arguments: Path) -> Command:
        argv: list[str | Path] = [self._python, PROGRAMS / "follower.py", *arguments]
        return self._command(argv, kubeconfig, PYTHONPATH=str(self._library))

    def kubectl(self, kubeconfig: Path, *arguments: str) -> Command:
        return self._command([programs.find("kubectl"), *arguments], kubeconfig)

    def stern(self, kubeconfig: Path, *arguments: str) -> Command:
        return self._command([programs.find("stern"), "--output=raw", *arguments, "."], kubeconfig)

    def job_operator(self, kubeconfig: Path, ns: Namespace, manifest: Object) -> Command:
        """It cannot wait for a Job that exists, so it submits its own."""
        file = self._home / f"{ns.name}.json"
        file.write_text(json.dumps(manifest))
        return self._command([WITH_CNCF.python(), PROGRAMS / "job_operator.py", file, ns.name], kubeconfig)

    def _step(self, plugin: Plugin, kubeconfig: Path, job: str) -> Command:
        argv: list[str | Path] = [plugin.bin / "python3", "-E", "-S", plugin.base / "step.py", "wait"]
        return self._command(argv, kubeconfig, RD_CONFIG_NAME=job)

    def _command(self, argv: list[str | Path], kubeconfig: Path, **variables: str) -> Command:
        return Command(argv, {"HOME": str(self._home), "KUBECONFIG": str(kubeconfig), **variables})


def _installed(archive: Path, folder: Path) -> Plugin:
    """With bytecode, as after any first run. Only an auth provider would import `kubernetes`."""
    plugin = Plugin(archive, folder)
    subprocess.run([sys.executable, "-m", "compileall", "-q", "-x", "/kubernetes/", plugin.base], check=True)
    return plugin
