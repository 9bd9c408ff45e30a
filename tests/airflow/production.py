"""Airflow as it is deployed: Celery on Redis, logs and XComs in S3, and a disk for each process."""

import json
import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from tests.airflow.deployment import Component, Deployment, free_ports
from tests.airflow.environments import PRODUCTION
from tests.cluster.local.processes import listening
from tests.cluster.programs import Kit, from_conda_forge
from tests.support import until

_KIT = Kit("redis-and-s3", from_conda_forge, ("redis-server", "minio-server"))
_S3 = "from airflow.providers.amazon.aws.hooks.s3 import S3Hook; s3 = S3Hook('s3')"


class Production(Deployment):
    def __init__(self, home: Path, dags: Iterable[Path]) -> None:
        self._redis_port, self._s3_port = free_ports(2)
        self._password = os.urandom(16).hex()
        super().__init__(PRODUCTION, home, dags)
        extra = {"endpoint_url": f"http://127.0.0.1:{self._s3_port}", "region_name": "us-east-1"}
        connection = {"conn_type": "aws", "login": "airflow", "password": self._password, "extra": extra}
        self._environment |= {"AIRFLOW_CONN_S3": json.dumps(connection)}

    def start(self) -> None:
        redis = ("--bind", "127.0.0.1", "--port", str(self._redis_port), "--save", "")
        self._serve("redis-server", self._redis_port, *redis)
        self._serve("minio", self._s3_port, "server", "--address", f"127.0.0.1:{self._s3_port}", "../s3")
        super().start()
        self.run("-c", f"{_S3}; s3.create_bucket('airflow')")
        self._start("worker", "celery", "worker", "--skip-serve-logs", "--concurrency=4")
        self.start_triggerer()

    def stored(self, prefix: str) -> list[str]:
        """The keys in the bucket."""
        listing = f"{_S3}; import json; print(json.dumps(s3.list_keys('airflow', {prefix!r})))"
        return json.loads(self.run("-c", listing).splitlines()[-1])

    def triggerer_that_logged(self, run_id: str, text: str) -> str | None:
        for path in self.home.glob(f"disks/triggerer-*/*/run_id={run_id}/*/*"):
            if text in path.read_text():
                return path.relative_to(self.home / "disks").parts[0]
        return None

    def wipe_disks(self, pattern: str) -> None:
        for disk in self.home.glob(f"disks/{pattern}"):
            shutil.rmtree(disk)

    def _serve(self, program: str, port: int, *arguments: str) -> None:
        minio = {"ROOT_USER": "airflow", "ROOT_PASSWORD": self._password, "BROWSER": "off", "UPDATE": "off"}
        environment = {"HOME": str(self.home)} | {f"MINIO_{name}": value for name, value in minio.items()}
        command = [str(_KIT.folders()[0] / program), *arguments]
        self.components[program] = Component(command, environment, self.home / "output" / f"{program}.log")
        until(lambda: listening(port), what=program)

    def _variables_of(self, component: str) -> dict[str, str]:
        return self._environment | {"AIRFLOW__LOGGING__BASE_LOG_FOLDER": str(self.home / "disks" / component)}

    def _settings(self, unserved_port: int) -> dict[str, object]:
        return super()._settings(unserved_port) | {
            "core__executor": "CeleryExecutor",
            "celery__broker_url": f"redis://127.0.0.1:{self._redis_port}/0",
            "logging__remote_logging": True,
            "logging__remote_base_log_folder": "s3://airflow/logs",
            "logging__remote_log_conn_id": "s3",
            "core__xcom_backend": "airflow.providers.common.io.xcom.backend.XComObjectStorageBackend",
            "common_io__xcom_objectstorage_path": "s3://s3@airflow/xcom",
            "common_io__xcom_objectstorage_threshold": 0,
        }
