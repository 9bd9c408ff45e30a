"""Runs the zip through `rundeck-core`: Rundeck's plugin loader and workflow engine, without its server."""

import hashlib
import json
import os
import shutil
import subprocess
import uuid
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.request import urlopen

import psutil

from tests.cluster.programs import Kit, from_conda_forge
from tests.rundeck import Execution, Step
from tests.support import ROOT, until

_MAVEN_CENTRAL = "https://repo.maven.apache.org/maven2"
_SOURCE = Path(__file__).with_name("Driver.java")
_JAVA = Kit("java", from_conda_forge, ("openjdk=17",))
# The class path of a rundeck-core from 6.1 on, to use in place of the one that is locked.
LATER_CORE = os.environ.get("JOBTRAIL_TEST_RUNDECK_CLASSPATH")


def _build(prefix: Path, _packages: tuple[str, ...]) -> None:
    (folder := prefix / "bin").mkdir(parents=True)
    for digest, path in (line.split() for line in _LOCK.splitlines() if not line.startswith("#")):
        with urlopen(f"{_MAVEN_CENTRAL}/{path}", timeout=120) as answer:
            jar = answer.read()
        assert hashlib.sha256(jar).hexdigest() == digest, f"{path} is not the jar that was locked"
        (folder / Path(path).name).write_bytes(jar)
    subprocess.run([_JAVA.folders()[0] / "javac", "-cp", f"{folder}/*", "-d", folder, _SOURCE], check=True)


_LOCK = (ROOT / "requirements" / "rundeck-core.txt").read_text()
_VERSION = hashlib.sha256(_LOCK.encode() + _SOURCE.read_bytes()).hexdigest()[:8]
_DRIVER = Kit("rundeck-core", _build, (f"rundeck-core and its driver {_VERSION}",))


def install(plugin_zip: Path, base: Path) -> None:
    """Lay out a Rundeck's base folder, with the zip in it."""
    for name in ("etc", "libext", "projects", "var"):
        (base / name).mkdir()
    shutil.copy(plugin_zip, base / "libext")
    (base / "etc" / "framework.properties").write_text(
        "framework.server.name=localhost\nframework.server.hostname=localhost\n"
        f"framework.projects.dir={base}/projects\nframework.var.dir={base}/var\n"
        f"framework.tmp.dir={base}/var/tmp\n"
    )


class RealStep(Step):
    """Its `process` is the JVM. Rundeck tells only whether a step succeeded, so its code is 0 or 1."""

    def __init__(self, process, stdout, stderr, result):
        super().__init__(process, stdout, stderr)
        self._result = result

    @property
    def code(self):
        result = self._result.read_text() if self._result.exists() else ""
        return {"succeeded": 0, "failed": 1}.get(result, self.process.poll())

    @property
    def err(self):
        """Without the JVM's complaint that the driver has no logger."""
        return [line for line in super().err if not line.startswith("SLF4J")]

    @property
    def pod_lines(self):
        return [line for line in super().pod_lines if not line.startswith("rundeck: ")]

    def wait(self):
        until(lambda: self.code is not None, 120, "the execution to end")
        return self.code

    def kill_execution(self):
        self.process.stdin.write(b"kill\n")
        self.process.stdin.flush()

    def script(self):
        [only] = psutil.Process(self.process.pid).children()
        return only


class RealExecution(Execution):
    """As the stand-in's, and with the same Rundeck, in whose `home` the zip must be installed."""

    @contextmanager
    def start(self, provider, config, node="localhost"):
        rundeck, context = self._rundeck, {}
        for reference, value in self._context.items():
            group, _, name = reference.partition(".")
            if group != "plugin":
                context.setdefault(group, {})[name] = value
        stdout, stderr, result = (rundeck.home / f"{uuid.uuid4().hex}.log" for _ in range(3))
        request = {
            "base": str(rundeck.home),
            "provider": provider,
            "node": node,
            "config": {name: str(value) for name, value in config.items()},
            "context": context,
            "properties": rundeck.properties,
            "keys": rundeck.keys,
            "result": str(result),
        }
        jars = _DRIVER.folders()[0]
        core = LATER_CORE or f"{jars}/*"
        command = [
            _JAVA.folders()[0] / "java",
            "-XX:TieredStopAtLevel=1",
            "-cp",
            f"{jars}:{core}",
            "Driver",
        ]
        server = {"PATH": str(rundeck.plugin.bin), "HOME": str(rundeck.home), "LC_ALL": "C.UTF-8"}
        with (
            stdout.open("wb") as out,
            stderr.open("wb") as err,
            subprocess.Popen(command, env=server, stdin=subprocess.PIPE, stdout=out, stderr=err) as process,
        ):
            try:
                process.stdin.write(json.dumps(request).encode() + b"\n")
                process.stdin.flush()
                yield RealStep(process, stdout, stderr, result)
            finally:
                with suppress(psutil.NoSuchProcess):
                    for child in psutil.Process(process.pid).children(recursive=True):
                        child.kill()
                process.kill()
