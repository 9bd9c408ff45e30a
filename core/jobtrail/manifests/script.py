"""A script and its inputs, and how they reach a pod: in a Secret that lasts for the run.

It is a Secret because people's files hold data and keys, which everybody who may view a namespace could read
in a ConfigMap. It also goes as the run ends, where a ConfigMap would stay with each Job that is kept.
"""

import base64
import codecs
import re
import textwrap
from collections.abc import Mapping, Sequence
from functools import lru_cache
from hashlib import pbkdf2_hmac, sha256
from typing import Any

from jobtrail.manifests.documents import Companion, Manifest
from jobtrail.model.errors import SettingsError
from jobtrail.model.submission import LIFETIME_ANNOTATION, Submission

_VOLUME, _MOUNT = "jobtrail-files", "/jobtrail"
# At the top of a volume the kubelet keeps links and folders of its own. Two levels down, files are plain.
_SCRIPT, _INPUTS = "run/script", "run/inputs"
_FIRST_LINE = re.compile(rb"\s*#![ \t]*(\S+)[ \t]*(.*)")


class Script(bytes):
    """One that has been read. Some interpreters go by its file's name."""

    name = "script"


def script_of(content: bytes, name: str = Script.name) -> Script:
    """As Linux can run it, wherever it was saved."""
    try:
        if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            content = content.decode("utf-16").encode()
        content = content.removeprefix(codecs.BOM_UTF8)
        if b"\0" not in content:  # otherwise it carries an archive, as a zipapp does
            content = content.replace(b"\r\n", b"\n") if b"\n" in content else content.replace(b"\r", b"\n")
        elif not content.startswith(b"#!"):
            raise UnicodeError
        if re.match(rb"\s+#!", content):  # as in an indented string in Python
            content = textwrap.dedent(content.decode()).lstrip().encode()
        _interpreter(content)
    except UnicodeError:
        raise SettingsError("is not text; save it as UTF-8", "script") from None
    if not content.strip():
        raise SettingsError("is empty", "script")
    script = Script(content)
    script.name = name
    return script


def command(submission: Submission) -> Sequence[str]:
    """It names the interpreter, so that an image that lacks it is told so, and nothing need be executable."""
    if not isinstance(script := submission.script, Script):
        return submission.command
    return (*_interpreter(script), f"{_MOUNT}/{_SCRIPT}/{script.name}", *submission.command)


def variables(submission: Submission) -> dict[str, dict[str, str]]:
    """Also with no inputs, or `$JOBTRAIL_INPUTS/*` would be all of the root."""
    return {"JOBTRAIL_INPUTS": {"value": f"{_MOUNT}/{_INPUTS}"}} if _files(submission) else {}


def mount(submission: Submission, pod: dict[str, Any], container: dict[str, Any]) -> None:
    if not (files := _files(submission)):
        return
    items = [{"key": str(number), "path": path} for number, path in enumerate(files)]  # a key is only ASCII
    source = {"secretName": _name(submission), "defaultMode": 0o555, "items": items}  # for any user
    _put(pod, "volumes", {"name": _VOLUME, "secret": source})
    _put(container, "volumeMounts", {"name": _VOLUME, "mountPath": _MOUNT, "readOnly": True})


def secrets_for(submission: Submission, workloads: Sequence[Manifest]) -> list[Companion]:
    """One for each namespace that has a workload."""
    if not (files := _files(submission)):
        return []
    name = _name(submission)
    body = {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": name, "annotations": {LIFETIME_ANNOTATION: "run"}},
        "data": {str(number): base64.b64encode(each).decode() for number, each in enumerate(files.values())},
    }
    namespaces = dict.fromkeys(each.namespace for each in workloads)
    return [
        Companion(body, "v1", "Secret", name, each, lasts_for_run=True, is_users=False) for each in namespaces
    ]


def _interpreter(script: bytes) -> list[str]:
    """As Linux reads the line: all that follows the program is one argument."""
    found = _FIRST_LINE.match(script)
    return [each.strip().decode() for each in found.groups() if each.strip()] if found else ["sh"]


def _files(submission: Submission) -> dict[str, bytes]:
    """By their paths in the volume. The submission's files have been read."""
    script, inputs = submission.script, submission.inputs
    files: dict[str, bytes] = {f"{_SCRIPT}/{script.name}": script} if isinstance(script, Script) else {}
    given = inputs.items() if isinstance(inputs, Mapping) else ()
    return files | {f"{_INPUTS}/{name}": each for name, each in sorted(given) if isinstance(each, bytes)}


def _name(submission: Submission) -> str:
    """It follows from the run and the contents. So no try changes the files under another's pods, and a
    workload with other files has another manifest, which makes it other work.
    """
    contents = b"".join(sha256(each).digest() for each in _files(submission).values())
    return f"jobtrail-files-{_slow_digest(contents, submission.run_id)}"


@lru_cache(maxsize=8)  # each workload of a manifest asks
def _slow_digest(contents: bytes, run_id: str) -> str:
    """Anyone who may read the Job sees it, and must not be able to guess a short input by it."""
    return pbkdf2_hmac("sha256", contents, run_id.encode(errors="surrogateescape"), 50_000).hex()[:16]


def _put(holder: dict[str, Any], field: str, entry: dict[str, Any]) -> None:
    """A manifest that was dumped from an earlier run has one already."""
    holder[field] = [*(each for each in holder.get(field) or () if each["name"] != entry["name"]), entry]
