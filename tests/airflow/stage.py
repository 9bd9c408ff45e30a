"""What one test works with: the shared Airflow, and a namespace of its own."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tests.airflow.api import PATIENCE, Airflow, TaskRun
from tests.cluster import Cluster, Namespace
from tests.support import ROOT, until

DAGS = Path(__file__).with_name("dags")
EXAMPLES = ROOT / "airflow_provider" / "jobtrail_airflow" / "example_dags"

# A pod's script stops here until `Stage.release`, so no test depends on how fast Airflow is.
GATE = "until rm /tmp/go 2>/dev/null; do sleep 0.3; done"

# Five numbered lines a second, from one release to the next.
COUNT = f'{GATE}; n=0; until [ -e /tmp/go ]; do n=$((n+1)); echo "> $n"; sleep 0.2; done; echo "total $n"'


@dataclass(frozen=True)
class Stage:
    airflow: Airflow
    cluster: Cluster
    ns: Namespace

    def run(self, dag_id: str, script: str, options: dict[str, str] | None = None, **shape: Any) -> TaskRun:
        """Have a DAG of dags/cases.py run a shell script as job/work."""
        # Without the pause, containerd 1.6 may drop the last lines.
        job = self.ns.manifest(f"trap 'sleep 1' EXIT; {script}", **shape)
        return self.airflow.trigger(dag_id, job=json.dumps(job), **options or {})

    def live(self, script: str, **options: str) -> TaskRun:
        """Run a script once the task is deferred, and its trigger has shown a first line."""
        task = self.run("deferred", f"{GATE}; echo '- live'; {script}", options)
        task.reaches("deferred")
        self.release()
        task.shows("- live")
        return task

    def count(self) -> TaskRun:
        """Have a deferred task show six seconds of COUNT, line by line and not as one backlog."""
        task = self.live(COUNT)
        self.release()
        task.shows("> 30")
        return task

    def evaluate(self, program: str) -> Any:
        """Run a program in Airflow's Python. It leaves JSON values in `found`."""
        printed = self.airflow.deployment.run("-c", f"{program}\nimport json; print(json.dumps(found))")
        return json.loads(printed.splitlines()[-1])

    def pod(self, other_than: tuple[str, ...] = ()) -> str:
        """The name of a running pod, once there is one."""

        def running() -> str | None:
            pods = [pod for pod in self.ns.pods() if not pod["metadata"].get("deletionTimestamp")]
            names = (pod["metadata"]["name"] for pod in pods if pod["status"]["phase"] == "Running")
            return next((name for name in names if name not in other_than), None)

        return until(running, PATIENCE, "a running pod")

    def release(self, pod: str | None = None) -> None:
        self.ns.touch(pod or self.pod(), "/tmp/go")

    def job_uid(self) -> str | None:
        job = self.ns.get("Job", "work")
        return job["metadata"]["uid"] if job and not job["metadata"].get("deletionTimestamp") else None

    def becomes_empty(self) -> None:
        until(lambda: not self.ns.list("Job") and not self.ns.pods(), what="the Job and its pods to go")

    def keeps_for_a_day(self, *conditions: str) -> None:
        """The namespace has one finished Job for each of these conditions, and no other."""
        jobs = self.ns.list("Job")
        ends = [each["type"] for job in jobs for each in job["status"].get("conditions", ())]
        assert sorted(end for end in ends if end in ("Complete", "Failed")) == sorted(conditions)
        assert [job["spec"].get("ttlSecondsAfterFinished") for job in jobs] == [86400] * len(conditions)


def starting(prefix: str, lines: list[str]) -> list[str]:
    return [line for line in lines if line.startswith(prefix)]


def mentions(lines: list[str], text: str) -> bool:
    return any(text in line for line in lines)


def repeats_in_count(lines: list[str]) -> int:
    """Check that every line of COUNT is there, and return how many are there twice."""
    (total,) = {int(line.split()[1]) for line in starting("total ", lines)}
    numbers = [int(line[2:]) for line in starting("> ", lines)]
    assert list(dict.fromkeys(numbers)) == list(range(1, total + 1))
    return len(numbers) - total
