"""What a release makes of a rules file that uses every field."""

from functools import partial
from pathlib import Path

import jobtrail
from tests.release.recording.state import state_of
from tests.support import until

_RULES = (Path(__file__).parent.parent / "rules-1.yaml").read_text("utf-8")


def _explain(cluster, ns, *, rule, **job):
    if not ns.list("Job"):
        ns.job("true", **job)

    def explained():
        explanation = jobtrail.explain("work", kubeconfig=ns.kubeconfig, rules=_RULES)
        return explanation if rule in [cause.rule for cause in explanation.causes] else None

    explanation = until(explained, what=f"the rule {rule} to match").to_dict()
    [cause] = [cause for cause in explanation["causes"] if cause["rule"] == rule]
    checkpoint = jobtrail.Checkpoint()
    jobtrail.wait("work", kubeconfig=ns.kubeconfig, rules=_RULES, checkpoint=checkpoint, timeout=1)
    return {
        "rules": _RULES,
        "job_state": explanation["state"],
        "cause": cause,
        "checkpoint": checkpoint.dumps(),
        "state": state_of(cluster, ns),
    }


def _event(cluster, ns):
    """The pod stays without its volume, since the event would be out of date once it had that."""
    volume = {"volumes": [{"name": "absent", "configMap": {"name": "absent"}}]}
    ns.job("true", container={"volumeMounts": [{"name": "absent", "mountPath": "/absent"}]}, pod=volume)
    [pod] = until(lambda: [pod for pod in ns.pods() if pod["spec"].get("nodeName")])
    ns.event(pod, "FailedAttachVolume", "rpc error: Vault is sealed", source="vault-agent")
    return _explain(cluster, ns, rule="vault-sealed")


CASES = {
    "rules/changed": partial(_explain, rule="image-name-invalid", container={"image": "No Good"}),
    "rules/queued": partial(_explain, rule="pool-is-empty", pod={"nodeSelector": {"pool": "none"}}),
    "rules/warning": partial(_explain, rule="on-hold", spec={"suspend": True}),
    "rules/event": _event,
}
