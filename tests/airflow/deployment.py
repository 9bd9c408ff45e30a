"""A real Airflow on loopback: its home, its settings and its processes."""

import base64
import os
import shutil
import signal
import socket
import subprocess
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import psutil

from tests.airflow.environments import Environment, uv
from tests.airflow.postgres import Postgres
from tests.support import until

_SITE = Path(__file__).with_name("site")  # modules that every process of Airflow can import
SLOW_IMPORTS = ("aiohttp", "airflow.providers.cncf.kubernetes.operators.job")


class Component:
    """One of Airflow's commands, with all the processes that it starts."""

    def __init__(self, command: list[str], environment: dict[str, str], output: Path) -> None:
        self.output = output
        with output.open("w") as file:
            self._process = psutil.Popen(
                command,
                env=environment,
                cwd=output.parent,
                stdin=subprocess.DEVNULL,
                stdout=file,
                stderr=file,
                start_new_session=True,
            )

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def family(self) -> list[psutil.Process]:
        return [self._process, *self._process.children(recursive=True)] if self.alive else []

    def signal_all(self, number: signal.Signals) -> None:
        for process in self.family():
            with suppress(psutil.NoSuchProcess):
                process.send_signal(number)

    def stop(self, promptly: float) -> int:
        """Send SIGTERM as an init system would, and return the exit code.

        The processes that do the work must end within `promptly` seconds. Their supervisor, where there is
        one, need not: if Airflow 3 looks just before its child has exited, it looks again only after 10 s.
        """
        workers = self._process.children() or [self._process]
        self._process.terminate()
        until(lambda: all(map(_has_ended, workers)), promptly, f"{workers} to end; see {self.output}")
        return self._process.wait(60)

    def kill(self) -> None:
        self.signal_all(signal.SIGKILL)
        self._process.wait(60)


class Deployment:
    def __init__(self, environment: Environment, home: Path, dags: Iterable[Path]) -> None:
        self.series, self.major = environment.series, environment.major
        self.home = home
        self.python = environment.python()
        self.zip: Path | None = None
        self._preloaded: tuple[str, ...] = ()
        self.components: dict[str, Component] = {}
        self._port, unserved = free_ports(2)
        self.url = f"http://127.0.0.1:{self._port}"
        for folder in ("dags", "plugins", "site", "output"):
            (home / folder).mkdir(parents=True)
        for path in dags:
            shutil.copy(path, home / "dags")
        for path in _SITE.glob("*.py"):
            shutil.copy(path, home / "site")
        if self.major == 2:
            (home / "webserver_config.py").write_text("AUTH_ROLE_PUBLIC = 'Admin'\n")
        self.database = Postgres(home / "output" / "postgres.log")
        self._environment = {
            "PATH": f"{self.python.parent}{os.pathsep}{os.defpath}",
            "HOME": str(home),  # so that no kubeconfig of the user's is found
            "AIRFLOW_HOME": str(home),
            "PYTHONPATH": str(home / "site"),
            "PYTHONUNBUFFERED": "1",
            "PYTHONWARNINGS": "ignore",
            # So that no cloud's library asks a metadata server for credentials.
            "AWS_EC2_METADATA_DISABLED": "true",
            "NO_GCE_CHECK": "true",
            "AIRFLOW__COSMOS__ENABLE_TELEMETRY": "false",
        } | {f"AIRFLOW__{name.upper()}": str(value) for name, value in self._settings(unserved).items()}

    def __enter__(self) -> "Deployment":
        return self

    def __exit__(self, *_: object) -> None:
        for component in self.components.values():
            component.kill()
        self.database.stop()

    def set_variables(self, **variables: str) -> None:
        """For all that is started from now on."""
        self._environment |= variables

    def preload(self, *modules: str) -> None:
        """In the scheduler. Workers fork from it, and each try is then spared seconds of imports."""
        self._preloaded = modules

    def install_wheel(self, wheel: Path) -> None:
        uv("pip", "install", "--python", self.python, "--no-deps", "--target", self.home / "site", wheel)

    def install_zip(self, plugins_zip: Path) -> None:
        with zipfile.ZipFile(plugins_zip) as archive:
            archive.extractall(self.home / "plugins")
        self.zip = plugins_zip

    def change_zip(self, plugins_zip: Path) -> None:
        """Upgrade or downgrade jobtrail, and restart all that runs tasks or triggers."""
        for name, component in self.components.items():
            if name.startswith(("scheduler", "triggerer")):
                component.kill()
        shutil.rmtree(self.home / "plugins")
        self.install_zip(plugins_zip)
        self._start_scheduler()
        self.start_triggerer()

    def start(self) -> None:
        self.run("-m", "airflow", "db", "migrate")
        if self.major == 2:
            self._start("webserver", "webserver")
        else:
            self._start("api-server", "api-server")
            self._start("dag-processor", "dag-processor")
        self._start_scheduler()
        self.start_triggerer()

    def start_triggerer(self) -> Component:
        return self._start(f"triggerer-{len(self.components)}", "triggerer", "--skip-serve-logs")

    @property
    def triggerer(self) -> Component:
        (only,) = (each for name, each in self.components.items() if "triggerer" in name and each.alive)
        return only

    def run(self, *arguments: str, python: Path | None = None) -> str:
        """Run this Airflow's Python, and return what it prints."""
        command = [python or self.python, *arguments]
        done = subprocess.run(command, env=self._environment, cwd=self.home, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def _start_scheduler(self) -> None:
        self._start("scheduler", "scheduler", "--skip-serve-logs", imports=self._preloaded)

    def _start(self, name: str, *arguments: str, imports: Iterable[str] = ()) -> Component:
        main = f"import {', '.join(('airflow.__main__', *imports))}; airflow.__main__.main()"
        program = [self.python, "-c", main] if imports else [self.python.with_name("airflow")]
        command = [*map(str, program), *arguments]
        self.components[name] = Component(
            command, self._variables_of(name), self.home / "output" / f"{name}.log"
        )
        return self.components[name]

    def _variables_of(self, _component: str) -> dict[str, str]:
        return self._environment

    def _settings(self, unserved_port: int) -> dict[str, object]:
        common = {
            "database__sql_alchemy_conn": self.database.url,
            "core__executor": "LocalExecutor",
            "core__parallelism": 16,
            "core__fernet_key": base64.urlsafe_b64encode(os.urandom(32)).decode(),
            "core__load_examples": False,
            "core__dags_are_paused_at_creation": False,
            "core__dagbag_import_timeout": 180,  # the Kubernetes provider's imports, on a busy core
            "dag_processor__dag_file_processor_timeout": 180,
            "core__max_active_runs_per_dag": 64,
            "core__hostname_callable": "loopback.hostname",
            "operators__default_deferrable": True,
            # The log servers would listen on every interface, so none runs, and logs are read from disk.
            "logging__worker_log_server_port": unserved_port,
            "logging__trigger_log_server_port": unserved_port,
            "triggerer__job_heartbeat_sec": 1,
            "triggerer__triggerer_health_check_threshold": 6,
        }
        if self.major == 2:
            return common | {
                "webserver__web_server_host": "127.0.0.1",
                "webserver__web_server_port": self._port,
                "webserver__workers": 1,
                "webserver__worker_refresh_batch_size": 0,
                "api__auth_backends": "airflow.api.auth.backend.default",
                "core__xcom_backend": "file_xcom.FileXCom",
                "api__enable_xcom_deserialize_support": True,
                "scheduler__min_file_process_interval": 3600,
            }
        return common | {
            "api__host": "127.0.0.1",
            "api__port": self._port,
            "api__base_url": self.url,
            "api_auth__jwt_secret": os.urandom(32).hex(),
            "core__execution_api_server_url": f"{self.url}/execution/",
            "core__simple_auth_manager_all_admins": True,
            "dag_processor__parsing_processes": 1,
            "dag_processor__min_file_process_interval": 3600,
        }


def _has_ended(process: psutil.Process) -> bool:
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def free_ports(count: int) -> list[int]:
    listeners = [socket.create_server(("127.0.0.1", 0)) for _ in range(count)]
    ports = [listener.getsockname()[1] for listener in listeners]
    for listener in listeners:
        listener.close()
    return ports
