"""Copies a namespace's objects and logs, for tests/release/server.py to serve."""

import http.client
from contextlib import closing
from urllib.parse import urlsplit


def state_of(cluster, ns):
    kinds = ("Job", "Pod", "ConfigMap", "Secret", "CronJob", "Event")
    objects = [each for kind in kinds for each in ns.list(kind) if _matters(each)]
    logs = {}
    for obj in objects:
        obj["metadata"].pop("managedFields", None)
        obj.pop("reportingInstance", None)  # it holds the name of the machine that recorded it
        for status in obj.get("status", {}).get("containerStatuses", ()):
            # These two name the registry that the image came from, which no test needs.
            status["image"], status["imageID"] = status["image"].rpartition("/")[2], ""
            pod, container = obj["metadata"]["name"], status["name"]
            if "waiting" not in status["state"]:
                logs[f"{pod}/{container}/current"] = _log(cluster, ns, pod, f"container={container}")
            if "terminated" in status["lastState"]:
                query = f"container={container}&previous=true"
                logs[f"{pod}/{container}/previous"] = _log(cluster, ns, pod, query)
    return {"namespace": ns.name, "objects": objects, "logs": logs}


def _matters(obj):
    return obj.get("type") != "Normal" and obj["metadata"]["name"] != "kube-root-ca.crt"


def _log(cluster, ns, pod, query):
    """Byte for byte, which the harness's own client does not promise."""
    server = urlsplit(cluster.server)
    with closing(http.client.HTTPSConnection(server.netloc, context=cluster.api.tls)) as connection:
        path = f"/api/v1/namespaces/{ns.name}/pods/{pod}/log?timestamps=true&{query}"
        connection.request("GET", path, headers={"Authorization": f"Bearer {cluster.token}"})
        response = connection.getresponse()
        text = response.read().decode(errors="surrogateescape")
    assert response.status == 200, text
    return text
