"""Airflow as its users see it: through the REST API, of either major version."""

import ast
import json
import re
import threading
import time
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

from tests.airflow.deployment import Deployment
from tests.support import until

PATIENCE = 180  # a task may queue behind all the others, on two cores
ENDED = ("success", "failed", "skipped")

_ASK_EVERY, _GLANCE_EVERY = 8, 0.3  # seconds
_STATES = """
    SELECT run_id, state FROM dag_run;
    SELECT run_id, task_id, try_number, state FROM task_instance
"""

_open = build_opener(ProxyHandler({})).open
_AIRFLOW_2_HEADER = re.compile(r"\[[^]]+\] \{[^}]+\} [A-Z]+ - ")


class Airflow:
    def __init__(self, deployment: Deployment, kubeconfig: Path) -> None:
        """Wait until the deployment answers, and give it the cluster as its default connection."""
        self.deployment = deployment
        self.major = deployment.major
        self._headers = {"Content-Type": "application/json"}
        self._querying, self._queried_at, self._states = threading.Lock(), 0.0, []
        until(self._answers, PATIENCE, f"Airflow, whose output is in {deployment.home / 'output'}")
        self.connect("kubernetes_default", kube_config=kubeconfig.read_text())

    def request(self, method: str, path: str, body: object = None, accept: str = "application/json") -> Any:
        url = f"{self.deployment.url}/api/v{self.major - 1}/{path}"
        data = None if body is None else json.dumps(body).encode()
        try:
            with _open(
                Request(url, data, self._headers | {"Accept": accept}, method=method), timeout=PATIENCE
            ) as reply:
                content = reply.read().decode()
        except HTTPError as error:
            with error:
                if error.code == 404 and method == "GET":
                    return None
                raise AssertionError(f"{method} {path}: {error.code} {error.read().decode()}") from None
        return json.loads(content or "null") if accept == "application/json" else content

    def connect(self, conn_id: str, **extras: object) -> None:
        body = {"connection_id": conn_id, "conn_type": "kubernetes", "extra": json.dumps(extras)}
        self.request("POST", "connections", body)

    def trigger(self, dag_id: str, task_id: str = "task", run_id: str = "", **conf: object) -> "TaskRun":
        until(lambda: self._knows(dag_id), PATIENCE, f"the DAG {dag_id}")
        run_id = run_id or uuid.uuid4().hex[:8]
        dated = {"logical_date": None} if self.major == 3 else {}
        self.request("POST", f"dags/{dag_id}/dagRuns", {"dag_run_id": run_id, "conf": conf, **dated})
        return TaskRun(self, dag_id, run_id, task_id)

    def stored_states(self, run_id: str) -> list[str]:
        """Of a DAG run and its tasks. All threads share one query, which may be a moment old."""
        with self._querying:
            if time.monotonic() > self._queried_at + _GLANCE_EVERY:
                self._states = sorted(self.deployment.database.query(_STATES).splitlines())
                self._queried_at = time.monotonic()
        return [row for row in self._states if row.startswith(f"{run_id}|")]

    def _answers(self) -> bool:
        for name, component in self.deployment.components.items():
            assert component.alive, f"{name} has exited:\n{component.output.read_text()[-3000:]}"
        with suppress(OSError):
            if self.major == 3:
                with _open(f"{self.deployment.url}/auth/token", timeout=60) as reply:
                    self._headers["Authorization"] = f"Bearer {json.load(reply)['access_token']}"
            return bool(self.request("GET", "version"))
        return False

    def _knows(self, dag_id: str) -> bool:
        if self.request("GET", f"dags/{dag_id}"):
            return True
        errors = self.request("GET", "importErrors")["import_errors"]
        assert not errors, errors[0]["stack_trace"]
        time.sleep(1)
        return False


class TaskRun:
    """One task instance."""

    def __init__(self, airflow: Airflow, dag_id: str, run_id: str, task_id: str, map_index: int = -1) -> None:
        self._airflow = airflow
        self.dag_id, self.run_id, self.task_id, self.map_index = dag_id, run_id, task_id, map_index
        self._path = f"dags/{dag_id}/dagRuns/{run_id}/taskInstances/{task_id}"

    def sibling(self, task_id: str, map_index: int = -1) -> "TaskRun":
        return TaskRun(self._airflow, self.dag_id, self.run_id, task_id, map_index)

    @property
    def url(self) -> str:
        return f"{self._airflow.deployment.url}/dags/{self.dag_id}/runs/{self.run_id}/tasks/{self.task_id}"

    def details(self) -> dict[str, Any]:
        return self._airflow.request("GET", self._path + (f"/{self.map_index}" * (self.map_index >= 0))) or {}

    @property
    def state(self) -> str | None:
        return self.details().get("state")

    def log(self, attempt: int = 1) -> list[str]:
        """Each line, without the time and level that Airflow puts before it."""
        path = f"{self._path}/logs/{attempt}?full_content=true&map_index={self.map_index}"
        if self._airflow.major == 2:
            text = self._airflow.request("GET", path.removesuffix("&map_index=-1"), accept="text/plain") or ""
            return [_AIRFLOW_2_HEADER.sub("", line, count=1) for line in text.split("\n")]
        lines = []
        for record in (self._airflow.request("GET", path) or {}).get("content", []):
            lines += record["event"].split("\n")
            lines += [f"{each['exc_type']}: {each['exc_value']}" for each in record.get("error_detail", [])]
        return lines

    def levels(self) -> dict[str, str]:
        """Of each record, by its text. Airflow 3 only."""
        records = self._airflow.request("GET", f"{self._path}/logs/1?full_content=true")["content"]
        return {line: each.get("level") for each in records for line in each["event"].split("\n")}

    def was_deferred(self) -> bool:
        """By the worker's word. What Airflow logs as a trigger ends may miss the task's log."""
        return any("Pausing task as DEFERRED" in line for line in self.log())

    def xcom(self, key: str = "return_value") -> Any:
        query = f"map_index={self.map_index}" + "&deserialize=true" * (self._airflow.major == 2)
        entry = self._airflow.request("GET", f"{self._path}/xcomEntries/{key}?{query}")
        if entry and self._airflow.major == 2:  # its API serves str(value)
            with suppress(ValueError, SyntaxError):
                return ast.literal_eval(entry["value"])
        return entry and entry["value"]

    def xcom_keys(self) -> set[str]:
        return {
            each["key"] for each in self._airflow.request("GET", f"{self._path}/xcomEntries")["xcom_entries"]
        }

    def links(self) -> dict[str, str | None]:
        found = self._airflow.request("GET", f"{self._path}/links")
        return found.get("extra_links", found)

    def mark(self, state: str) -> None:
        wet = {"dry_run": False} if self._airflow.major == 2 else {}
        self._airflow.request("PATCH", self._path, {"new_state": state, **wet})

    def clear(self) -> None:
        if self.state in ENDED:
            # A scheduler that is just closing the DAG run would close it over the cleared task.
            run = f"dags/{self.dag_id}/dagRuns/{self.run_id}"
            self._await(lambda: self._airflow.request("GET", run)["state"] in ENDED, "to end its run", 1)
        which = {"dag_run_id": self.run_id, "task_ids": [self.task_id], "only_failed": False}
        body = {**which, "dry_run": False, "reset_dag_runs": True}
        self._airflow.request("POST", f"dags/{self.dag_id}/clearTaskInstances", body)

    def delete_run(self) -> None:
        run = f"dags/{self.dag_id}/dagRuns/{self.run_id}"
        self._await(lambda: self._airflow.request("GET", run)["state"] in ENDED, "to end its run", 1)
        self._airflow.request("DELETE", run)

    def reaches(self, *states: str, attempt: int = 1) -> str:
        def reached() -> str | None:
            details = self.details()
            if details.get("try_number", 0) < attempt or details["state"] not in (*states, *ENDED):
                return None
            assert details["state"] in states, self._story(f"is {details['state']}, not {states}", attempt)
            return details["state"]

        return self._await(reached, f"to be {states}", attempt)

    def ends(self, attempt: int = 1) -> str:
        return self.reaches(*ENDED, attempt=attempt)

    def shows(self, text: str, attempt: int = 1) -> None:
        def is_shown() -> bool:
            return any(text in line for line in self.log(attempt))

        self._await(is_shown, f"to show {text!r}", attempt, lambda: self._times_on_disk(text))

    def _await(self, predicate: Any, what: str, attempt: int, hint: Any = None) -> Any:
        """The API server shares the cores with what is under test, so ask it when a cheap hint changes."""
        hint = hint or (lambda: self._airflow.stored_states(self.run_id))
        deadline = time.monotonic() + PATIENCE
        while True:
            before, again_at = hint(), time.monotonic() + _ASK_EVERY
            if value := predicate():
                return value
            assert time.monotonic() < deadline, self._story(f"failed {what}", attempt)
            while time.monotonic() < again_at and hint() == before:
                time.sleep(_GLANCE_EVERY)

    def _times_on_disk(self, text: str) -> int:
        folder = self._airflow.deployment.home / "logs" / f"dag_id={self.dag_id}" / f"run_id={self.run_id}"
        return sum(each.read_bytes().count(text.encode()) for each in folder.rglob("*.log"))

    def _story(self, what: str, attempt: int) -> str:
        return "\n".join([f"{self.dag_id}/{self.run_id} {what}. Its log ends:", *self.log(attempt)[-60:]])
