"""The objects that a manifest has beside its Jobs."""

FROM_SETTINGS = {"envFrom": [{"configMapRef": {"name": "settings"}}]}


def config_map(name="settings", annotations=None, **data):
    metadata = {"name": name, "annotations": annotations or {}}
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}


def secret(**fields):
    return {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "login"}, **fields}


def own(ns, kind, name):
    """The objects that runs have made under names of their own."""
    return [each for each in ns.list(kind) if each["metadata"]["name"].startswith(f"{name}-")]


def cron_job(ns, script, **spec):
    template = {"metadata": {"labels": {"app": "etl"}}, "spec": ns.manifest(script)["spec"]}
    spec |= {"schedule": "0 0 1 1 *", "suspend": True, "jobTemplate": template}
    return {"apiVersion": "batch/v1", "kind": "CronJob", "metadata": {"name": "nightly"}, "spec": spec}


def as_pod(job):
    return {"apiVersion": "v1", "kind": "Pod", "metadata": job["metadata"]} | job["spec"]["template"]


def quota(hard):
    return {"kind": "ResourceQuota", "metadata": {"name": "quota"}, "spec": {"hard": hard}}


def hungry(mebibytes, limit="32Mi"):
    """Arguments for `ns.manifest`, for a script that prints its limit and then takes this much memory."""
    own_limit = {"resourceFieldRef": {"resource": "limits.memory", "divisor": "1Mi"}}
    take = f"dd if=/dev/zero of=/dev/null bs={mebibytes}M count=1 2>/dev/null"
    return {
        "script": f'echo "> $LIMIT"; sleep 1; exec {take}',
        "container": {
            "env": [{"name": "LIMIT", "valueFrom": own_limit}],
            "resources": {"limits": {"memory": limit}, "requests": {"memory": "16Mi"}},
        },
    }
