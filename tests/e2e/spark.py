"""The recorded Spark operator, with shell scripts in place of Spark."""

from tests.controllers import Replay


def spark_operator(cluster, ns, recording, *drivers, executor="sleep 1"):
    """:param drivers: the script of each driver in turn."""
    left = list(drivers)

    def edit(obj):
        if obj["kind"] != "Pod":
            return
        role, [application] = obj["metadata"]["labels"]["spark-role"], ns.list("SparkApplication")
        obj["metadata"]["labels"] |= application["spec"][role].get("labels", {})
        script = left.pop(0) if role == "driver" else executor
        spec = obj["spec"]
        # Without the pause, containerd 1.6 may drop the last lines.
        command = ["sh", "-c", f"trap 'sleep 1' EXIT; {script}"]
        container = {"name": spec["containers"][0]["name"], "image": "busybox", "command": command}
        container["resources"] = {"limits": {"memory": "32Mi"}}
        spec |= {"containers": [container], "hostNetwork": False, "terminationGracePeriodSeconds": 1}

    return Replay(cluster, ns, f"spark/{recording}", edit)
