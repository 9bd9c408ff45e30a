"""`make demo`: the Rundeck wait step follows a Job that waits for a node and loses its first pod."""

import signal
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

from tests.cluster import Cluster, NeedsOwnCluster, NoCluster, running
from tests.rundeck import WAIT, Plugin, Rundeck, Step
from tests.support import ROOT, until
from tools import dist

# A pod can finish only if it starts after the ConfigMap is made, so the first one never does.
SCRIPT = """
for rows in 100 200 300; do echo "$HOSTNAME loaded $rows rows"; sleep 1; done
[ "$FINISH" ] || sleep 600
echo "$HOSTNAME is done"; sleep 1
"""
FINISH = {"envFrom": [{"configMapRef": {"name": "finish", "optional": True}}]}


def narrate(text: str) -> None:
    print(f"--- {text}", flush=True)


def relay(step: Step) -> Callable[[str | None], None]:
    """Return a function that prints the step's lines as they come, up to some text or the step's end."""
    shown: list[str] = []

    def reached(text: str | None) -> bool:
        ended = step.code is not None
        for line in step.out[len(shown) :]:
            print(line, flush=True)
            shown.append(line)
        return ended or any(text and text in line for line in shown)

    def show_until(text: str | None) -> None:
        until(lambda: reached(text), timeout=120, what=text or "the step to end")

    return show_until


def play(cluster: Cluster, rundeck: Rundeck) -> None:
    with ExitStack() as stack:
        node = None
        with suppress(NeedsOwnCluster):  # no node can be added to a cluster that the user names
            node = stack.enter_context(cluster.reserve_node())
        ns = stack.enter_context(cluster.namespace())
        narrate("Creating a Job" + (" whose node does not exist yet" if node else ""))
        ns.job(SCRIPT, "nightly", FINISH, node and node.pod_spec, {"backoffLimit": 3})

        narrate(f"Running the step {WAIT} from the unpacked zip, on a Python with nothing installed")
        config = {"name": "nightly", "namespace": ns.name, "config_file": ns.kubeconfig}
        step = stack.enter_context(rundeck.execute().start(WAIT, config))
        show_until = relay(step)
        if node:
            show_until("nodes are available")
            narrate("Starting the node")
            node.start()

        show_until("loaded 300 rows")
        first = ns.running_pod()["metadata"]["name"]
        narrate(f"Deleting {first}; Kubernetes replaces it after a pause")
        ns.create({"kind": "ConfigMap", "metadata": {"name": "finish"}, "data": {"FINISH": "yes"}})
        ns.delete("Pod", first)
        show_until(None)

        assert (step.code, step.err) == (0, []), "\n".join([f"exit code {step.code}", *step.err])
        [second] = {pod["metadata"]["name"] for pod in ns.pods()} - {first}
        loaded = [f"{pod} loaded {rows} rows" for pod in (first, second) for rows in (100, 200, 300)]
        assert step.pod_lines == [*loaded, f"{second} is done"], "a line is missing or repeated"
        narrate("The exit code is 0, and each line of both pods appeared once")


def main() -> int:
    narrate("Building the plugin")
    archive = dist.rundeck_zip(dist.wheel(ROOT / "dist"), ROOT / "dist")
    print(archive.relative_to(ROOT))
    narrate("Starting Kubernetes; the first run downloads it")
    try:
        with running() as cluster, tempfile.TemporaryDirectory(prefix="jobtrail-") as folder:
            play(cluster, Rundeck(Plugin(archive, Path(folder)), Path(folder)))
    except NoCluster as reason:
        print(reason, file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    narrate("All that the demo started has stopped")
    return 0


if __name__ == "__main__":
    sys.exit(main())
