"""Variables whose values must not be in the workload: a Secret that lasts for the run holds them."""

import base64
import re
from collections.abc import Sequence
from hashlib import sha256
from typing import Any

from jobtrail.manifests.documents import Companion, Manifest
from jobtrail.model.errors import SettingsError
from jobtrail.model.submission import ENV_SECRET_PREFIX, LIFETIME_ANNOTATION, Submission

_KEY = re.compile(r"[\w-][\w.-]{0,252}", re.ASCII)


def secrets_for(submission: Submission, workloads: Sequence[Manifest]) -> list[Companion]:
    """One for each namespace that has a workload."""
    if not submission.secret_env:
        return []
    if not all(map(_KEY.fullmatch, submission.secret_env)):
        raise SettingsError("a variable's name may have only letters, digits, _, - and .", "secret_env")
    name = _name(submission)
    body = {
        "apiVersion": "v1",
        "kind": "Secret",
        "metadata": {"name": name, "annotations": {LIFETIME_ANNOTATION: "run"}},
        "data": {
            key: base64.b64encode(value.encode(errors="surrogateescape")).decode()
            for key, value in submission.secret_env.items()
        },
    }
    namespaces = dict.fromkeys(each.namespace for each in workloads)
    return [
        Companion(body, "v1", "Secret", name, each, lasts_for_run=True, is_users=False) for each in namespaces
    ]


def references(submission: Submission) -> dict[str, dict[str, Any]]:
    """For each variable, what stands in a container's `env` in place of its value."""
    name = _name(submission)
    return {key: {"valueFrom": {"secretKeyRef": {"name": name, "key": key}}} for key in submission.secret_env}


def _name(submission: Submission) -> str:
    """The same in each retry, whose manifest must not differ from the first try's."""
    return f"{ENV_SECRET_PREFIX}{sha256(submission.run_id.encode(errors='surrogateescape')).hexdigest()[:16]}"
