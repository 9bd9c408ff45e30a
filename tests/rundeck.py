"""Run the plugin's zip as Rundeck 6.1 does, without it: the same argv, variables and reading of output."""

from __future__ import annotations

import hashlib
import itertools
import os
import re
import select
import subprocess
import time
import uuid
import venv
import zipfile
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from subprocess import DEVNULL, PIPE
from typing import IO, Any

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


def log_as_rundeck_6_does(
    process: subprocess.Popen[bytes],
    pipe: IO[bytes],
    log: Callable[[bytes], object],
    each_line_takes: float = 0,
) -> None:
    """Java reads 10 KiB at a time, and 8 KiB ahead. What is not logged 0.5 s after the exit is dropped."""

    def read_on(held: bytes) -> bytes:
        would_wait = held and not select.select([pipe], [], [], 0)[0]
        return held if would_wait else held + os.read(pipe.fileno(), 18432 - len(held))

    held, exited_at = b"", 0.0
    while chunk := read_on(held):
        chunk, held = chunk[:10240], chunk[10240:]
        for line in chunk.splitlines(keepends=True):
            if each_line_takes:
                time.sleep(each_line_takes)
            exited_at = exited_at or (process.poll() is not None and time.monotonic())
            if exited_at and time.monotonic() > exited_at + 0.5:
                return
            log(line)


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
    keeps_references: bool = True  # where a field asks for that; before 6.1 it blanks them all the same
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
            stdout.open("wb", buffering=0) as out,
            stderr.open("wb", buffering=0) as err,
            subprocess.Popen(
                argv, env=server | variables, cwd=home, stdin=DEVNULL, stdout=PIPE, stderr=PIPE
            ) as process,
            ThreadPoolExecutor() as threads,
        ):
            pipes = ((process.stdout, out), (process.stderr, err))
            readers = [threads.submit(log_as_rundeck_6_does, process, pipe, log.write) for pipe, log in pipes]
            try:
                yield Step(process, stdout, stderr, readers)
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
                keeps = self._rundeck.keeps_references and declared.get("blankIfUnexpandable") is False
                value = _expand(str(config[name]), context, keeps_unknown=keeps)
            if "valueConversion" in declared.get("renderingOptions", {}):
                value = self._rundeck.keys.get(value, value)
            if value is not None:
                yield f"config.{name}", value


def _expand(text: str, context: dict[str, str], *, keeps_unknown: bool = False) -> str:
    return re.sub(
        r"\$\{([^\s}]+)\}", lambda found: context.get(found[1], found[0] if keeps_unknown else ""), text
    )


@dataclass
class Step:
    process: subprocess.Popen[bytes]
    stdout: Path
    stderr: Path
    readers: Sequence[Future[None]] = ()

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
        return self.process.poll() if all(each.done() for each in self.readers) else None

    def wait(self) -> int:
        code = self.process.wait(timeout=120)
        for each in self.readers:
            each.result()
        return code

    def wait_for(self, text: str) -> str:
        """The first line on stdout that holds the text."""

        def found() -> str | None:
            ended = self.code is not None
            line = next((line for line in self.out if text in line), None)
            assert line or not ended, f"the step ended without {text!r}: {self.out + self.err}"
            return line

        return until(found, what=f"the step to print {text!r}")
