"""Record what a real controller does with the first workload that a command creates.

python -m tests.controllers.record mpi/success --controller "mpi-operator 0.8.2" -n demo --kinds MPIJob -- \
    sh -c 'kubectl create -n demo -f train.yaml && sleep 30'
"""

import argparse
import json
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import Any

from tests.cluster import Cluster, running
from tests.cluster.api import Object
from tests.controllers.recording import Recording, Step, difference

# What belongs to the machine, or leads to objects that are not recorded. No finalizer may outlast a test.
_LEFT_OUT = {
    *("managedFields", "resourceVersion", "finalizers", "kubectl.kubernetes.io/last-applied-configuration"),
    *("hostIP", "hostIPs", "podIP", "podIPs", "imageID", "user", "volumes", "volumeMounts"),
    *("serviceAccount", "serviceAccountName"),
}


def watch(cluster: Cluster, namespace: str, kinds: Iterable[str], command: list[str]) -> list[Object]:
    """What the server's watches sent while the command ran. All resources share one series of versions."""
    with ExitStack() as files:
        outputs = {kind: files.enter_context(tempfile.TemporaryFile("w+")) for kind in kinds}
        with ExitStack() as watches:
            for kind, output in outputs.items():
                path = cluster.api.resource(kind).path(namespace)
                since = cluster.request("GET", path)["metadata"]["resourceVersion"]
                kubectl = [cluster.tool("kubectl"), f"--kubeconfig={cluster.kubeconfig}", "get"]
                raw = f"--raw={path}?watch=1&resourceVersion={since}"
                process = watches.enter_context(subprocess.Popen([*kubectl, raw], stdout=output))
                watches.callback(process.terminate)
            subprocess.run(command, check=True)
        for output in outputs.values():
            output.seek(0)
        seen = [json.loads(line) for output in outputs.values() for line in output if line.endswith("\n")]
    return sorted(seen, key=lambda each: int(each["object"]["metadata"]["resourceVersion"]))


def steps_of(seen: Iterable[Object]) -> Iterator[Step]:
    """Of the first object that was created with no owner, and of whatever leads back to it."""
    known: dict[str, Object] = {}
    for each in seen:
        obj = _trimmed(each["object"])
        kind, uid = obj["kind"], obj["metadata"]["uid"]
        leads_to = [obj["involvedObject"]] if kind == "Event" else obj["metadata"].get("ownerReferences", [])
        if uid not in known:
            is_the_workload = not known and not leads_to and each["type"] == "ADDED"
            if not is_the_workload and not any(other.get("uid") in known for other in leads_to):
                continue
            yield Step("create", kind, uid, obj)
        elif changed := difference(known[uid], obj):
            yield Step("change", kind, uid, changed)
        if each["type"] == "DELETED":
            yield Step("delete", kind, uid, {})
        known[uid] = obj


def _trimmed(value: Any) -> Any:
    if isinstance(value, dict):
        kept = (key for key in value if key not in _LEFT_OUT and not key.startswith("jobtrail/"))
        return {key: _trimmed(value[key]) for key in kept if value[key] is not None}
    return list(map(_trimmed, value)) if isinstance(value, list) else value


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("name", help="of the recording, such as mpi/success")
    parser.add_argument("--controller", required=True, help="its name and version")
    parser.add_argument("-n", "--namespace", required=True)
    parser.add_argument("--kinds", nargs="*", default=[], help="to record besides Job, Pod and Event")
    parser.add_argument("command", nargs="+")
    given = parser.parse_args()
    with running() as cluster:
        seen = watch(cluster, given.namespace, {"Job", "Pod", "Event", *given.kinds}, given.command)
        version = cluster.request("GET", "/version")["gitVersion"]
    if not (steps := tuple(steps_of(seen))):
        parser.error("the command created no workload of these kinds in that namespace")
    Recording(given.controller, version, given.namespace, steps).save(given.name)


if __name__ == "__main__":
    main()
