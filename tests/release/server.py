"""An API server that serves objects and logs as they were recorded on the real cluster.

No controller runs here. A new workload gets the end of a recorded one, if the test names one, and otherwise
nothing changes by itself. That lets a test use public names only, and take milliseconds.
"""

import copy
import json
import re
import threading
import time
import uuid
from datetime import datetime, timezone
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from tests.simulation.cluster import fields

_NOT_FOUND = 404, {"kind": "Status", "code": 404, "reason": "NotFound", "message": "not found"}
_CONFLICT = 409, {"kind": "Status", "code": 409, "reason": "Conflict", "message": "it has been modified"}
_KINDS = {"/api/v1": ("Pod", "ConfigMap", "Secret", "Event"), "/apis/batch/v1": ("Job", "CronJob")}
_WORKLOADS, _DATA = ("Job", "Pod"), ("ConfigMap", "Secret")
_TIME = "%Y-%m-%dT%H:%M:%SZ"


class Server(ThreadingHTTPServer):
    def __init__(self, state, kubeconfig):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.objects = copy.deepcopy(state["objects"])
        for each in self.objects:  # the recorder leaves out who manages which field
            if each["kind"] in _DATA:
                fields.note_update(None, each, "jobtrail")
        self.namespace, self._logs = state["namespace"], dict(state["logs"])
        self.created, self.deleted = [], []  # the workloads, and the names of objects of any kind
        self.faults = []  # requests that this server does not understand, which a wait would only try again
        self._end, self._lock = None, threading.Lock()
        # The clock goes on from the recording, so that no test depends on the day on which it runs.
        stamps = re.findall(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", json.dumps(self.objects))
        last = datetime.fromisoformat(max(stamps, default="2026-01-01T00:00:00Z").replace("Z", "+00:00"))
        self._clock_offset = last.timestamp() + 1 - time.time()
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.closing = threading.Event()
        self.kubeconfig = kubeconfig
        context = {"cluster": "recorded", "user": "recorded", "namespace": self.namespace}
        config = {
            "current-context": "recorded",
            "contexts": [{"name": "recorded", "context": context}],
            "clusters": [{"name": "recorded", "cluster": {"server": self.url}}],
            "users": [{"name": "recorded", "user": {}}],
        }
        kubeconfig.write_text(json.dumps(config))

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()
        assert not self.faults, self.faults[0]

    @property
    def now(self):
        return time.time() + self._clock_offset

    def pass_time(self, seconds):
        self._clock_offset += seconds

    def of_kind(self, kind):
        return {each["metadata"]["name"]: each for each in self.objects if each["kind"] == kind}

    def end_new_workloads_as(self, uid, state):
        """From now on, a new workload at once has the status, the pods and the logs of this recorded one."""
        self._end = uid, state

    def answer(self, method, path, query, body):
        if path in _KINDS:
            served = [{"kind": kind, "name": _plural(kind), "namespaced": True} for kind in _KINDS[path]]
            return 200, {"resources": served}
        _, namespaced, rest = path.partition(f"/namespaces/{self.namespace}/")
        with self._lock:
            return copy.deepcopy(self._answer(method, rest, query, body)) if namespaced else _NOT_FOUND

    def _answer(self, method, path, query, body):
        plural, name, part = [*path.split("/"), "", ""][:3]
        objects = [each for each in self.objects if _plural(each["kind"]) == plural]
        if method == "POST":
            return self._create(body, objects, dry_run="dryRun" in query)
        if not name:
            items = [each for each in objects if _selected(each, query)]
            return 200, {"metadata": {"resourceVersion": str(self._version)}, "items": items}
        found = next((each for each in objects if each["metadata"]["name"] == name), None)
        if not found:
            return _NOT_FOUND
        if method == "GET":
            return 200, self._log(name, query) if part == "log" else found
        return self._change(method, found, body, query)

    @property
    def _version(self):
        return max((int(each["metadata"]["resourceVersion"]) for each in self.objects), default=1)

    def _change(self, method, found, body, query):
        expected, metadata = body.get("preconditions") or body.get("metadata", {}), found["metadata"]
        if any(expected.get(key, metadata[key]) != metadata[key] for key in ("uid", "resourceVersion")):
            return _CONFLICT
        if method == "DELETE":
            self.deleted.append(metadata["name"])
            self.objects.remove(found)
            uids = {each["metadata"]["uid"] for each in self.objects}
            self.objects = [each for each in self.objects if not _owners(each) or _owners(each) & uids]
            return 200, found
        is_apply = "force" in query
        patched = fields.applied(found, body, query["fieldManager"]) if is_apply else _merged(found, body)
        if patched != found and "dryRun" not in query:
            patched["metadata"] = patched["metadata"] | {"resourceVersion": str(self._version + 1)}
            self.objects[self.objects.index(found)] = patched
        return 200, patched

    def _create(self, body, others, *, dry_run):
        uid = str(uuid.uuid4())
        name = body["metadata"].get("name") or body["metadata"]["generateName"] + uid[:5]
        if any(each["metadata"]["name"] == name for each in others):
            resource = _plural(body["kind"]) + (".batch" if body["kind"] == "Job" else "")
            message = f'{resource} "{name}" already exists'
            return 409, {"kind": "Status", "code": 409, "reason": "AlreadyExists", "message": message}
        created_at = datetime.fromtimestamp(self.now, timezone.utc).strftime(_TIME)
        added = {"name": name, "uid": uid, "creationTimestamp": created_at}
        new = _merged(body, {"metadata": added | {"resourceVersion": str(self._version + 1)}})
        if new["kind"] == "Job":
            new["spec"]["selector"] = {"matchLabels": {"batch.kubernetes.io/controller-uid": uid}}
            if not new["metadata"].get("labels"):  # a Job without labels gets those of its pods
                new["metadata"]["labels"] = new["spec"]["template"].get("metadata", {}).get("labels", {})
        if not dry_run:
            is_workload = new["kind"] in _WORKLOADS
            self.created += [new] if is_workload else []
            self.objects += self._ended(new) if is_workload and self._end else [new]
        return 201, new

    def _ended(self, workload):
        uid, state = self._end
        [recorded] = [each for each in state["objects"] if each["metadata"]["uid"] == uid]
        text = json.dumps([[each for each in state["objects"] if uid in _owners(each)], state["logs"]])
        for key in ("uid", "name"):
            text = text.replace(recorded["metadata"][key], workload["metadata"][key])
        owned, logs = json.loads(text)
        self._logs |= logs
        later = {"metadata": {"resourceVersion": str(self._version + 2)}, "status": recorded["status"]}
        return [_merged(workload, later), *(each for each in owned if each["kind"] == "Pod")]

    def _log(self, pod, query):
        run = "previous" if query.get("previous") == "true" else "current"
        lines = self._logs.get(f"{pod}/{query['container']}/{run}", "").splitlines(keepends=True)
        lines = lines[-int(query.get("tailLines", 0)) :]
        return "".join(line for line in lines if line >= query.get("sinceTime", "").rstrip("Z"))


def _plural(kind):
    return kind.lower() + "s"


def _owners(obj):
    return {owner["uid"] for owner in obj["metadata"].get("ownerReferences", ())}


def _merged(base, patch):
    if not isinstance(patch, dict):
        return patch
    base = base if isinstance(base, dict) else {}
    merged = base | {key: _merged(base.get(key), value) for key, value in patch.items()}
    return {key: value for key, value in merged.items() if value is not None or key not in patch}


def _selected(obj, query):
    def terms(selector):
        return filter(None, re.split(r",(?![^(]*\))", query.get(selector, "")))

    def has_label(term):
        key, operator, wanted = re.fullmatch(r"([\w./-]+)(?:(=|<| in )\(?([\w.,-]*)\)?)?", term).groups()
        value = obj["metadata"].get("labels", {}).get(key)
        if value is None or not operator:
            return value is not None
        return int(value) < int(wanted) if operator == "<" else value in wanted.split(",")

    def has_field(term):
        path, wanted = term.split("=")
        part, key = path.split(".")
        return obj[part].get(key) == wanted

    return all(map(has_label, terms("labelSelector"))) and all(map(has_field, terms("fieldSelector")))


class _Handler(BaseHTTPRequestHandler):
    def _serve(self):
        url = urlsplit(self.path)
        query = dict(parse_qsl(url.query))
        if query.get("watch") == "true":
            self._send(200, "")
            self.server.closing.wait()
            return
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        try:
            self._send(*self.server.answer(self.command, url.path, query, json.loads(body or "{}")))
        except Exception as error:
            self.server.faults.append(f"{self.command} {self.path}: {error!r}")
            raise

    do_GET = do_POST = do_PATCH = do_DELETE = _serve  # noqa: N815

    def _send(self, status, body):
        is_text = isinstance(body, str)
        try:
            self.send_response(status)
            self.send_header("Content-Type", "text/plain" if is_text else "application/json")
            self.end_headers()
            self.wfile.write((body if is_text else json.dumps(body)).encode(errors="surrogateescape"))
        except ConnectionError:
            pass  # a wait that has ended hangs up on its open requests

    def date_time_string(self, _timestamp=None):
        return super().date_time_string(self.server.now)

    def log_message(self, *_):
        pass
