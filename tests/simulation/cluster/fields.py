"""Server-side apply, and the record of who manages which field, for ConfigMaps and Secrets."""

import base64
import copy
import json

_MAPS = (("data",), ("metadata", "labels"), ("metadata", "annotations"))
_OWNERS = ("f:metadata", "f:ownerReferences")


def store_strings(secret):
    for key, text in secret.pop("stringData", {}).items():
        secret.setdefault("data", {})[key] = base64.b64encode(text.encode()).decode()


def note_update(before, after, manager):
    """For a create, where `before` is None, or a patch. Its manager takes each field that it changes."""
    old, new, managed = _values(before or {}), _values(after), _managed(after)
    changed = {path for path in new if old.get(path) != new[path]}
    managed = {who: (paths & new.keys()) - changed for who, paths in managed.items()}
    managed[manager, "Update"] = managed.get((manager, "Update"), set()) | changed
    _record(after, managed)


def applied(live, body, manager):
    """With force. A field that the manager has left out goes, unless another has it too."""
    old, wanted, managed = _values(live), _values(body), _managed(live)
    dropped = managed.pop((manager, "Apply"), set()) - wanted.keys()
    changed = {path for path in wanted if old.get(path) != wanted[path]}
    managed = {who: paths - changed for who, paths in managed.items()}
    dropped -= {path for paths in managed.values() for path in paths}
    after = copy.deepcopy(live)
    _set_values(after, {path: value for path, value in (old | wanted).items() if path not in dropped})
    _record(after, managed | {(manager, "Apply"): set(wanted)})
    return after


def _values(thing):
    """By their paths in `fieldsV1`."""
    owners = thing.get("metadata", {}).get("ownerReferences") or ()
    found = {(*_OWNERS, "k:" + json.dumps({"uid": each["uid"]})): each for each in owners}
    for place in _MAPS:
        holder = thing.get("metadata", {}) if place[1:] else thing
        for key, value in (holder.get(place[-1]) or {}).items():
            found[tuple(f"f:{part}" for part in (*place, key))] = value
    return found


def _set_values(thing, values):
    for *place, field in (*_MAPS, ("metadata", "ownerReferences")):
        (thing["metadata"] if place else thing).pop(field, None)
    for (*place, field, key), value in values.items():
        holder = thing["metadata"] if place else thing
        if key.startswith("k:"):
            holder.setdefault(field[2:], []).append(value)
        else:
            holder.setdefault(field[2:], {})[key[2:]] = value


def _managed(thing):
    def paths(fields):
        for key, below in fields.items():
            yield from ((key, *rest) for rest in (paths(below) if below else [()]))

    entries = thing["metadata"].get("managedFields", ())
    return {(each["manager"], each["operation"]): set(paths(each["fieldsV1"])) for each in entries}


def _record(thing, managed):
    thing["metadata"]["managedFields"] = entries = []
    for (manager, operation), paths in sorted(managed.items()):
        fields = {}
        for path in sorted(paths):
            below = fields
            for part in path:
                below = below.setdefault(part, {})
        entries += [{"manager": manager, "operation": operation, "fieldsV1": fields}] if paths else []
