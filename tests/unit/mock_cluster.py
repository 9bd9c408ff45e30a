"""An API server on 127.0.0.1 with one Job and its pod, for tests of jobtrail as a process."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

STAMP = "2026-01-01T00:00:00Z"


class MockCluster(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.lines = ["one"]
        self.first_line_after = self.ran_for = 0  # seconds, under a minute
        self.waiting = None  # the container's `waiting` state, if it has not started
        self.exit_code = None
        self.failing = None  # a resource whose requests get a 500
        self.deleted = False
        self.changed = threading.Event()  # the Job has ended, or the server is closing
        self.watched = threading.Event()

    def finish(self, exit_code=0):
        self.exit_code = exit_code
        self.changed.set()

    def objects(self, resource):
        code = self.exit_code
        meta = {"creationTimestamp": STAMP, "resourceVersion": "1" if code is None else "2"}
        spec = {"nodeName": "n", "restartPolicy": "Never", "containers": [{"name": "main", "image": "etl"}]}
        if resource == "jobs":
            ended = [] if code is None else [{"type": "Failed" if code else "Complete", "status": "True"}]
            return [
                {
                    "metadata": meta | {"name": "work", "uid": "job"},
                    "spec": {"selector": {"matchLabels": {"uid": "job"}}, "template": {"spec": spec}},
                    "status": {"startTime": STAMP, "conditions": ended},
                }
            ]
        if resource != "pods":
            return []
        phase, state = "Running", {"running": {"startedAt": STAMP}}
        if code is not None:
            phase = "Failed" if code else "Succeeded"
            state = {
                "terminated": {
                    "exitCode": code,
                    "containerID": "c://1",
                    "startedAt": STAMP,
                    "finishedAt": f"{STAMP[:-3]}{self.ran_for:02}Z",
                }
            }
        elif self.waiting:
            phase, state = "Pending", {"waiting": self.waiting}
        labels = dict.fromkeys(("uid", "controller-uid", "batch.kubernetes.io/controller-uid"), "job")
        owners = [{"uid": "job", "kind": "Job", "name": "work", "controller": True}]
        container = {"name": "main", "restartCount": 0, "containerID": "c://1", "state": state}
        return [
            {
                "metadata": meta | {"name": "p", "uid": "p", "labels": labels, "ownerReferences": owners},
                "spec": spec,
                "status": {"phase": phase, "startTime": STAMP, "containerStatuses": [container]},
            }
        ]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url, cluster = urlsplit(self.path), self.server
        query, last = parse_qs(url.query), url.path.rpartition("/")[2]
        known = last in ("work", "p", "log", "jobs", "pods", "events")
        with suppress(ConnectionError):
            self.send_response(500 if last == cluster.failing else 200 if known else 404)
            self.end_headers()
            if last == cluster.failing:
                self._send({"kind": "Status", "message": "etcd is away"})
            elif not known:
                self._send({"kind": "Status", "message": "not found"})
            elif last == "log":
                second = f"{STAMP[:-3]}{cluster.first_line_after:02}"
                lines = [f"{second}.{n:09}Z {line}\n" for n, line in enumerate(cluster.lines)]
                self.wfile.write("".join(lines[-int(query.get("tailLines", [0])[0]) :]).encode())
                if "follow" in query:
                    cluster.changed.wait()
            elif "watch" in query:
                cluster.watched.set()
                cluster.changed.wait()
                for each in cluster.objects(last):
                    self._send({"type": "MODIFIED", "object": each})
                self.rfile.read()
            elif last in ("work", "p"):
                self._send(cluster.objects("jobs" if last == "work" else "pods")[0])
            else:
                items = cluster.objects(last)
                version = items[0]["metadata"]["resourceVersion"] if items else "1"
                self._send({"metadata": {"resourceVersion": version}, "items": items})

    def do_DELETE(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.server.deleted = True
        self.send_response(200)
        self.end_headers()
        self._send({"kind": "Status"})

    def _send(self, body):
        self.wfile.write(json.dumps(body).encode() + b"\n")

    def log_message(self, *_):
        pass


@contextmanager
def mock_cluster():
    with MockCluster() as cluster:
        threading.Thread(target=cluster.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield cluster
        finally:
            cluster.changed.set()
            cluster.shutdown()
