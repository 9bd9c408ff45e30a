"""The API server: the requests that jobtrail makes of Jobs, pods, events, logs, ConfigMaps and Secrets."""

import copy
import json
import re

from tests.simulation.cluster import fields
from tests.simulation.cluster.agenda import virtual_time
from tests.simulation.cluster.kubelet import stamped
from tests.simulation.cluster.store import (
    COMPANIONS,
    FOREGROUND,
    UID_LABEL,
    Refusal,
    is_deleting,
    name_of,
    uid_of,
)

_KINDS = {"/api/v1": ("Pod", "ConfigMap", "Secret"), "/apis/batch/v1": ("Job",)}


class Body:
    """A response's body, which may go on growing."""

    def __init__(self, data=b"", ended=True):
        self.data, self.ended = bytearray(data), ended
        self.on_change = self.on_close = lambda: None

    def write(self, data):
        self.data += data
        self.on_change()

    def end(self):
        self.close()
        self.ended = True
        self.on_change()

    def close(self):
        on_close, self.on_close = self.on_close, lambda: None
        on_close()


class Server:
    def __init__(self, store, admission, kubelet):
        self.oldest_version = 0  # a watch from before this has expired
        self._store, self._admission, self._kubelet = store, admission, kubelet

    def handle(self, method, path, params, body=None):
        """Return the status and the Body."""
        plural, name, subresource = parse_path(path)
        try:
            if path in _KINDS:
                served = [{"kind": k, "name": f"{k.lower()}s", "namespaced": True} for k in _KINDS[path]]
                return 200, _json({"resources": served})
            if plural not in self._store.objects:
                raise Refusal(404, "the server could not find the requested resource")
            if plural in COMPANIONS and method in ("POST", "PATCH"):
                return self._write_data(plural, name, body, params)
            if method == "POST":
                return 201, _json(self._create(plural, body, dry_run="dryRun" in params))
            if not name:
                return 200, (self._watch if "watch" in params else self._list)(plural, params)
            if not (thing := self._store.get(plural, name)):
                raise Refusal(404, f'{plural} "{name}" not found')
            if subresource == "log":
                return 200, self._log(thing, params)
            if method == "DELETE":
                self._delete(plural, thing, body)
            elif method == "PATCH":
                thing = self._patch(plural, thing, body, dry_run="dryRun" in params)
            return 200, _json(thing)
        except Refusal as refusal:
            return refusal.status, status_body(str(refusal))

    def _create(self, plural, thing, dry_run):
        """The order matters: a request that is refused for its name has passed validation and admission."""
        if "name" not in thing["metadata"]:
            thing["metadata"]["name"] = f"{thing['metadata']['generateName']}{self._store.version:05}"
        name, spec = name_of(thing), thing.get("spec", {})
        if spec.get("backoffLimit", 0) < 0 or spec.get("restartPolicy") == "Sometimes":
            raise Refusal(422, f'{thing["kind"]} "{name}" is invalid: spec: Invalid value')
        self._admission.admit(plural, thing)
        if self._store.get(plural, name):
            raise Refusal(409, f'{plural} "{name}" already exists')
        thing["status"] = {"phase": "Pending"} if plural == "pods" else {}
        if dry_run:
            thing["metadata"]["uid"] = "uid-dry-run"
            return thing
        return self._store.create(plural, thing, _default_job if plural == "jobs" else None)

    def _write_data(self, plural, name, body, params):
        """To a ConfigMap or a Secret, whose fields have managers. Only an apply has `force`."""
        manager, dry_run = params.get("fieldManager", "unknown"), "dryRun" in params
        if not name:
            fields.store_strings(body := copy.deepcopy(body))
            fields.note_update(None, body, manager)
            return 201, _json(self._create(plural, body, dry_run))
        if not (thing := self._store.get(plural, name)):
            if "force" in params and "uid" in body["metadata"]:
                raise Refusal(409, f'Operation cannot be fulfilled on {plural} "{name}": uid mismatch')
            if "force" not in params:
                raise Refusal(404, f'{plural} "{name}" not found')
            made = fields.applied(body, body, manager)
            return 201, _json(self._create(plural, made, dry_run))
        after = self._patch(plural, thing, body, dry_run=True)
        if "force" in params:
            after = fields.applied(thing, body, manager)
        else:
            fields.note_update(thing, after, manager)
        if not dry_run and after != thing:
            thing.clear()
            thing.update(after)
            self._store.save(plural, thing)
        return 200, _json(after if dry_run else thing)

    def _delete(self, plural, thing, options):
        for key, expected in options.get("preconditions", {}).items():
            if thing["metadata"][key] != expected:
                raise Refusal(409, f"Precondition failed: {key} in precondition: {expected}")
        if options.get("propagationPolicy") == "Foreground" and not is_deleting(thing):
            thing["metadata"].setdefault("finalizers", []).append(FOREGROUND)
        self._store.delete(plural, thing)

    def _patch(self, plural, thing, patch, dry_run):
        metadata = patch.get("metadata", {})
        if metadata.get("resourceVersion") not in (None, thing["metadata"]["resourceVersion"]):
            raise Refusal(409, f'Operation cannot be fulfilled on {plural} "{name_of(thing)}"')
        if metadata.get("uid", uid_of(thing)) != uid_of(thing):
            raise Refusal(
                422, f'{thing["kind"]} "{name_of(thing)}" is invalid: metadata.uid: field is immutable'
            )
        patched = copy.deepcopy(thing)
        _merge(patched, patch)
        if patched.get("spec", {}).get("template") != thing.get("spec", {}).get("template"):
            raise Refusal(422, f'Job.batch "{name_of(thing)}" is invalid: spec.template: field is immutable')
        if not dry_run and patched != thing:
            _merge(thing, patch)
            self._store.save(plural, thing)
        return patched if dry_run else thing

    def _list(self, plural, params):
        selects = _selector(params)
        items = [thing for thing in self._store.objects[plural].values() if selects(thing)]
        return _json({"items": items, "metadata": {"resourceVersion": str(self._store.version)}})

    def _watch(self, plural, params):
        since, selects, body = int(params["resourceVersion"]), _selector(params), Body(ended=False)
        if since < self.oldest_version:
            expired = {"type": "ERROR", "object": {"code": 410, "message": "too old resource version"}}
            return Body(json.dumps(expired).encode() + b"\n")

        def send(change):
            if change.plural != plural or change.version <= since:
                return
            if selects(thing := change.object):
                body.write(f'{{"type":"{change.type}","object":{change.encoded}}}\n'.encode())
            elif change.former_labels and selects(
                {"metadata": thing["metadata"] | {"labels": change.former_labels}}
            ):
                body.write(f'{{"type":"DELETED","object":{change.encoded}}}\n'.encode())

        for change in self._store.history:
            send(change)
        self._store.listeners.append(send)
        body.on_close = lambda: self._store.listeners.remove(send)
        self._store.agenda.after(int(params["timeoutSeconds"]), body.end)
        return body

    def _log(self, pod, params):
        if not (run := self._kubelet.served_run(pod, previous="previous" in params)):
            raise Refusal(
                400, f'container "{params["container"]}" in pod "{name_of(pod)}" is waiting to start'
            )
        lines = run.served()[-int(params.get("tailLines", 0)) :]
        if "sinceTime" in params:
            since = virtual_time(params["sinceTime"])
            lines = [line for line in lines if line[0] >= since]
        body = Body(b"".join(map(stamped, lines)), ended="follow" not in params or run.ended_at is not None)
        if not body.ended:
            run.followers.append(body)
            body.on_close = lambda: run.followers.remove(body)
        return body


def parse_path(path):
    """The plural, the name and the subresource. Each may be blank."""
    return [*path.partition("/namespaces/")[2].split("/")[1:], "", "", ""][:3]


def status_body(message):
    return _json({"kind": "Status", "message": message})


def _json(value):
    return Body(json.dumps(value).encode())


def _default_job(job):
    spec = job["spec"]
    job["spec"] = {"backoffLimit": 6, "completions": 1, "parallelism": 1} | spec
    job["spec"]["selector"] = {"matchLabels": {UID_LABEL: uid_of(job)}}
    labels = spec["template"].setdefault("metadata", {}).setdefault("labels", {})
    labels |= {UID_LABEL: uid_of(job), "job-name": name_of(job)}
    job["metadata"]["labels"] = job["metadata"].get("labels") or dict(labels)


def _selector(params):
    labels = [
        _requirement(each) for each in re.findall(r"(?:[^,(]|\(.*?\))+", params.get("labelSelector", ""))
    ]
    fields = [
        re.split("[.=]", each, maxsplit=2) for each in params.get("fieldSelector", "").split(",") if each
    ]
    return lambda thing: (
        all(thing[outer][inner] == value for outer, inner, value in fields)
        and all(holds(thing["metadata"].get("labels", {})) for holds in labels)
    )


def _requirement(text):
    if not (
        parts := re.fullmatch(r"\s*(!?)([-\w./]+)\s*(?:(==?|!=|<|>| in| notin)\s*\(?([^()]*)\)?)?", text)
    ):
        raise Refusal(400, f"unable to parse requirement: {text}")
    negated, key, operator, operand = parts.groups()
    if not operator:
        return lambda labels: (key in labels) != bool(negated)
    if operator in "<>":
        sign = 1 if operator == "<" else -1
        return lambda labels: labels.get(key, "").isdigit() and sign * int(labels[key]) < sign * int(operand)
    values = [value.strip() for value in operand.split(",")]
    return lambda labels: (labels.get(key) in values) != (operator in ("!=", " notin"))


def _merge(target, patch):
    for key, value in patch.items():
        if value is None:
            target.pop(key, None)
        elif isinstance(value, dict):
            _merge(target.setdefault(key, {}), value)
        else:
            target[key] = value
