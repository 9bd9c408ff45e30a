"""Run the plugin's zip as Rundeck does, with no Rundeck: the same argv, variables and reading of output."""

from __future__ import annotations

import hashlib
import itertools
import re
import subprocess
import uuid
import venv
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from tests.support import until

WAIT, RUN, CREATE, RERUN, DELETE = (
    f"jobtrail-{mode}-job" for mode in ("wait", "run", "create", "rerun", "delete")
)
# What Rundeck's own log filters look for, at the start of a line.
DATA = re.compile(r"RUNDECK:DATA:\s*(\S+?)\s*=\s*(.+)")
DIRECTIVES = ("RUNDECK:DATA:", "RUNDECK:PID:", "#BEGIN:RUNDECK:DATATYPE:", "#END:RUNDECK:DATATYPE")


def log_lines(output: bytes) -> list[str]:
    """Like Rundeck, `bytes.splitlines` ends a line at LF, CRLF or a lone CR, and at nothing else."""
    return [line.decode(errors="replace") for line in output.splitlines()]


def captured(lines: list[str]) -> dict[str, str]:
    """What the Key Value Data filter takes from these lines."""
    return dict(match.groups() for match in map(DATA.fullmatch, lines) if match)


class Plugin:
    """The zip, unpacked, beside a Python that has nothing installed."""

    def __init__(self, archive: Path, folder: Path) -> None:
        with zipfile.ZipFile(archive) as opened:
            opened.extractall(folder)
        # Rundeck unpacks `contents` alone, under the zip's name.
        self.base = (folder / archive.stem / "contents").rename(folder / "cache")
        manifest = yaml.safe_load((folder / archive.stem / "plugin.yaml").read_bytes())
        self.providers = {(each["service"], each["name"]): each for each in manifest["providers"]}
        venv.create(folder / "python", symlinks=True)
        self.bin = folder / "python" / "bin"


@dataclass
class Rundeck:
    plugin: Plugin
    home: Path
    properties: dict[str, str] = field(default_factory=dict)  # the project's
    keys: dict[str, str] = field(default_factory=dict)
    environment: dict[str, str] = field(default_factory=dict)  # the server's
    secure: dict[str, str] = field(default_factory=dict)  # options that each execution is given
    log_level: str = "INFO"
    ids: Iterator[int] = field(default_factory=lambda: itertools.count(4001))

    def execute(self, **options: str) -> Execution:
        return Execution(self, options)


class Execution:
    def __init__(self, rundeck: Rundeck, options: dict[str, str], initial: int = 0) -> None:
        self._rundeck, self._options, self._initial = rundeck, options, initial
        self.id = next(rundeck.ids)
        self.data: dict[str, str] = {}
        self._context = {
            "job.execid": str(self.id),
            "job.executionUuid": str(uuid.uuid4()),
            "job.retryInitialExecId": str(initial),
            "job.project": "test",
            "job.loglevel": rundeck.log_level,
            "plugin.base": str(rundeck.plugin.base),
            "plugin.vardir": str(rundeck.home / "var"),
            **{f"option.{name}": value for name, value in (options | rundeck.secure).items()},
            **{f"secureOption.{name}": value for name, value in rundeck.secure.items()},
        }

    def upload(self, option: str, name: str, content: bytes) -> Execution:
        """Give a File option its file. A server may put it in a new place for each execution."""
        (path := self._rundeck.home / uuid.uuid4().hex).write_bytes(content)
        self._context |= {
            f"option.{option}": path.name,
            f"file.{option}": str(path),
            f"file.{option}.fileName": name,
            f"file.{option}.sha": hashlib.sha256(content).hexdigest(),
        }
        return self

    def retry(self) -> Execution:
        return type(self)(self._rundeck, self._options, self._initial or self.id)

    def run(self, provider: str, config: dict[str, Any], node: str | None = "localhost") -> Step:
        """Run a step to its end, under a Key Value Data filter. With no node it is a WorkflowStep."""
        with self.start(provider, config, node) as step:
            step.wait()
        self.data |= captured(step.out)
        self._context |= {f"data.{key}": value for key, value in self.data.items()}
        return step

    def expand(self, text: str) -> str:
        return _expand(text, self._context)

    @contextmanager
    def start(self, provider: str, config: dict[str, Any], node: str | None = "localhost") -> Iterator[Step]:
        plugin, home = self._rundeck.plugin, self._rundeck.home
        described = plugin.providers["WorkflowNodeStep" if node else "WorkflowStep", provider]
        context = self._context | ({"node.name": node} if node else {})
        context |= dict(self._settings(described, config, context))
        argv = [
            *(_expand(word, context) for word in described["script-interpreter"].split()),
            str(plugin.base / described["script-file"]),
            *(_expand(word, context) for word in described["script-args"].split()),
        ]
        variables = {"RD_" + re.sub(r"\W", "_", name.upper()): value for name, value in context.items()}
        server = {"PATH": str(plugin.bin), "HOME": str(home), "LC_ALL": "C"} | self._rundeck.environment
        stdout, stderr = (home / f"{uuid.uuid4().hex}.log" for _ in range(2))
        with (
            stdout.open("wb") as out,
            stderr.open("wb") as err,
            subprocess.Popen(
                argv, env=server | variables, cwd=home, stdin=subprocess.DEVNULL, stdout=out, stderr=err
            ) as process,
        ):
            try:
                yield Step(process, stdout, stderr)
            finally:
                process.kill()

    def _settings(
        self, provider: dict[str, Any], config: dict[str, Any], context: dict[str, str]
    ) -> Iterator[tuple[str, str]]:
        """The step's value, even a blank one; else the project's; else the default."""
        for declared in provider["config"]:
            name, value = declared["name"], declared.get("default")
            if declared.get("scope") == "Instance":
                key = f"project.plugin.{provider['service']}.{provider['name']}.{name}"
                value = self._rundeck.properties.get(key, value)
            if name in config:
                value = _expand(str(config[name]), context)
            if "valueConversion" in declared.get("renderingOptions", {}):
                value = self._rundeck.keys.get(value, value)
            if value is not None:
                yield f"config.{name}", value


def _expand(text: str, context: dict[str, str]) -> str:
    """As before Rundeck 6.1, which blanks what it does not know even if a field asks it not to."""
    return re.sub(r"\$\{([^\s}]+)\}", lambda found: context.get(found[1], ""), text)


@dataclass
class Step:
    process: subprocess.Popen[bytes]
    stdout: Path
    stderr: Path

    @property
    def out(self) -> list[str]:
        return log_lines(self.stdout.read_bytes())

    @property
    def err(self) -> list[str]:
        return log_lines(self.stderr.read_bytes())

    @property
    def pod_lines(self) -> list[str]:
        """Stdout without jobtrail's own lines and their indented details."""
        return [line for line in self.out if not line.startswith(("jobtrail: ", "  "))]

    @property
    def code(self) -> int | None:
        return self.process.poll()

    def wait(self) -> int:
        return self.process.wait(timeout=120)

    def wait_for(self, text: str) -> str:
        """The first line on stdout that holds the text."""

        def found() -> str | None:
            ended = self.code is not None
            line = next((line for line in self.out if text in line), None)
            assert line or not ended, f"the step ended without {text!r}: {self.out + self.err}"
            return line

        return until(found, what=f"the step to print {text!r}")
