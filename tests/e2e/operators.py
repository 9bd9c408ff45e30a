"""Plays the operators of which there is no recording: minimal CRDs, and what they write.

Names, labels, reasons and messages follow the source of the Kubeflow training operator 1.9, JobSet
(v1alpha2), Kubeflow Trainer (v1alpha1) and Argo Workflows. Pods and child Jobs are real.
"""

import json
from datetime import datetime, timezone

from tests.cluster import ApiError
from tests.controllers import replay
from tests.e2e.command import name_of

API_VERSIONS = {
    "MPIJob": "kubeflow.org/v2beta1",
    "PyTorchJob": "kubeflow.org/v1",
    "JobSet": "jobset.x-k8s.io/v1alpha2",
    "TrainJob": "trainer.kubeflow.org/v1alpha1",
    "Workflow": "argoproj.io/v1alpha1",
    "TestRun": "k6.io/v1alpha1",
    "Workload": "kueue.x-k8s.io/v1beta2",
}
KUBEFLOW, JOBSET, ARGO = "training.kubeflow.org/", "jobset.sigs.k8s.io/", "workflows.argoproj.io/"
_ARGOS_OWN = "echo of Argo itself; sleep 2"


def install(cluster, *kinds):
    for kind in kinds:
        replay.install(cluster, API_VERSIONS[kind], kind)


def owned_by(owner):
    reference = {key: owner[key] for key in ("apiVersion", "kind")} | {
        "name": name_of(owner),
        "uid": owner["metadata"]["uid"],
    }
    return {"ownerReferences": [reference | {"controller": True}]}


def custom(kind, spec, name="train", **metadata):
    return {
        "apiVersion": API_VERSIONS[kind],
        "kind": kind,
        "metadata": {"name": name, **metadata},
        "spec": spec,
    }


class Operator:
    def __init__(self, ns):
        self.ns = ns

    def set_conditions(self, obj, **conditions):
        """Each is True or False, or a tuple of that, a reason and a message."""
        now = datetime.now(timezone.utc).strftime("%Y-%m-%dT%H:%M:%SZ")
        written = []
        for type_, value in conditions.items():
            status, reason, message = value if isinstance(value, tuple) else (value, obj["kind"] + type_, "")
            written.append(
                {
                    "type": type_,
                    "status": str(status),
                    "reason": reason,
                    "message": message,
                    "lastTransitionTime": now,
                }
            )
        self.set_status(obj, conditions=written)

    def pod(self, owner, name, labels, **job):
        spec = self.ns.manifest(**job)["spec"]["template"]["spec"]
        metadata = {"name": name, "labels": labels, **owned_by(owner)}
        return self.ns.create({"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec})

    def child_job(self, owner, name, labels, pod_labels, **job):
        manifest = self.ns.manifest(name=name, **job)
        manifest["metadata"] |= {"labels": labels, **owned_by(owner)}
        manifest["spec"]["template"]["metadata"] = {"labels": pod_labels}
        return self.ns.create(manifest)

    def pytorch_replica(self, owner, role, index, **job):
        labels = {
            KUBEFLOW + "job-name": name_of(owner),
            KUBEFLOW + "replica-type": role,
            KUBEFLOW + "replica-index": str(index),
        }
        return self.pod(owner, f"{name_of(owner)}-{role}-{index}", labels, **job)

    def replicated_job(self, owner, role, index, **job):
        labels = {
            JOBSET + "jobset-name": name_of(owner),
            JOBSET + "replicatedjob-name": role,
            JOBSET + "job-index": str(index),
        }
        indexed = {"completionMode": "Indexed", "completions": 1}
        return self.child_job(owner, f"{name_of(owner)}-{role}-{index}", labels, labels, spec=indexed, **job)

    def argo_step(self, owner, step, script, **job):
        """Argo's own container comes first, and outlasts the step."""
        pod = self.ns.manifest(script, **job)["spec"]["template"]
        [main] = pod["spec"]["containers"]
        pod["spec"]["containers"].insert(0, main | {"name": "wait", "command": ["sh", "-c", _ARGOS_OWN]})
        metadata = {
            "name": f"{name_of(owner)}-{step}",
            "labels": {ARGO + "workflow": name_of(owner)},
            "annotations": {ARGO + "node-name": f"{name_of(owner)}.{step}"},
        }
        return self.ns.create(
            {"apiVersion": "v1", "kind": "Pod", **pod, "metadata": metadata | owned_by(owner)}
        )

    def set_status(self, obj, **status):
        self.ns.patch(obj["kind"], name_of(obj), {"status": status}, status=True)

    def report_refusal(self, owner, reason, wording, create):
        """Try to create a child, and pass the API server's real complaint on in the operator's event."""
        try:
            create()
        except ApiError as error:
            self.ns.event(owner, reason, wording.format(json.loads(error.body)["message"]))
        else:
            raise AssertionError("the API server accepted the child")

    def kueue_workload(self, owner):
        labels = {"kueue.x-k8s.io/job-uid": owner["metadata"]["uid"]}
        name = f"{owner['kind'].lower()}-{name_of(owner)}-1a2b3"
        return self.ns.create(
            custom("Workload", {"queueName": "main", "active": True}, name, labels=labels, **owned_by(owner))
        )
