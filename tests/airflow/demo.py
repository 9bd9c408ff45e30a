"""`make demo-airflow`: the example DAG on a real Airflow, with a pod deleted while its task is deferred."""

import sys
import tempfile
import time
from pathlib import Path

from tests.airflow.api import ENDED, Airflow, TaskRun
from tests.airflow.deployment import Deployment
from tests.airflow.environments import BARE_3
from tests.airflow.stage import EXAMPLES, Stage
from tests.cluster import NoCluster, running
from tools import dist

_SHOWN = ("jobtrail", "loaded", "  ")


def say(text: str) -> None:
    print(f"\n# {text}", flush=True)


def watch(stage: Stage, task: TaskRun) -> str:
    shown, deleted = 0, False
    while True:
        state = task.state
        lines = [line for line in task.log() if line.startswith(_SHOWN)]
        for line in lines[shown:]:
            print(f"[{state:>9}] {line}", flush=True)
        shown = len(lines)
        if state in ENDED:
            return state
        if state == "deferred" and not deleted and "loaded 40000 rows" in lines:
            say(f"Deleting the pod {(pod := stage.pod())}, as a node drain would\n")
            stage.ns.delete("Pod", pod)
            deleted = True
        time.sleep(1)


def main() -> int:
    say("Starting Kubernetes and Airflow on 127.0.0.1. This takes a minute, and longer the first time")
    with (
        running() as cluster,
        cluster.namespace() as ns,
        tempfile.TemporaryDirectory(prefix="jobtrail-") as scratch,
        Deployment(BARE_3, Path(scratch, "airflow"), [EXAMPLES / "jobtrail_example.py"]) as deployment,
    ):
        deployment.install_zip(dist.airflow_zip(dist.wheel(Path(scratch)), Path(scratch)))
        deployment.start()
        stage = Stage(Airflow(deployment, cluster.kubeconfig), cluster, ns)
        task = stage.airflow.trigger("jobtrail_example", "load", namespace=ns.name, batches=12)
        say(f"The task's state and its log, as Airflow serves them at {task.url}\n")
        state = watch(stage, task)
        say(f"The task returned {task.xcom()}")
        if sys.stdin.isatty():
            input(f"\nAirflow is still up at {deployment.url}. Press Enter to stop it. ")
    return 0 if state == "success" else 1


if __name__ == "__main__":
    try:
        sys.exit(main())
    except NoCluster as reason:
        sys.exit(str(reason))
    except KeyboardInterrupt:
        sys.exit(130)
