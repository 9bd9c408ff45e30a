"""plugin.yaml, Rundeck's manifest of the steps."""

from typing import Any

import yaml

from jobtrail import __version__
from jobtrail_rundeck.fields import GROUPS, STEPS, Field, Step

_HEADER = "# `make generate` writes this from rundeck-plugin/contents/jobtrail_rundeck/fields.py.\n"
_EDITORS: dict[str, dict[str, str]] = {
    "line": {},
    "lines": {"displayType": "MULTI_LINE"},
    "yaml": {"displayType": "CODE", "codeSyntaxMode": "yaml"},
    "key": {
        "selectionAccessor": "STORAGE_PATH",
        "storage-path-root": "keys",
        "valueConversion": "STORAGE_PATH_AUTOMATIC_READ",
        "valueConversionFailure": "skip",  # lets the path be blank; the step reports one that cannot be read
    },
}


def manifest() -> str:
    plugin = {
        "name": "jobtrail",
        "version": __version__,
        "description": "Run or wait for a Kubernetes Job, with live logs from every pod and the Job's own "
        "verdict.",
        "author": "The jobtrail authors",
        "license": "Apache-2.0",
        "rundeckPluginVersion": "1.2",
        "tags": ["kubernetes", "job", "logs"],
        "providers": [provider for step in STEPS for provider in _providers(step)],
    }
    return _HEADER + yaml.safe_dump(plugin, sort_keys=False, width=200)


def _providers(step: Step) -> list[dict[str, Any]]:
    """The two share one list of fields, which costs one of the 50 aliases that Rundeck's parser allows."""
    in_order = sorted(step.fields.items(), key=lambda each: GROUPS.index(each[1].group))
    config = [_property(name, field) for name, field in in_order]
    return [
        {
            "name": step.name,
            "service": service,
            "title": f"jobtrail / {step.title}",
            "description": step.help,
            "plugin-type": "script",
            # -E -S keeps the server's PYTHONPATH and site-packages out: the zip has all that it needs.
            "script-interpreter": "${config.interpreter} -E -S",
            "script-file": "step.py",
            "script-args": step.mode,
            "config": config,
        }
        for service in ("WorkflowNodeStep", "WorkflowStep")
    ]


def _property(name: str, field: Field) -> dict[str, Any]:
    folded = {} if field.group == GROUPS[0] else {"groupName": field.group, "grouping": "secondary"}
    entries = {
        "name": name,
        "title": field.title,
        "description": field.help,
        # Never Boolean: that refuses `yes` and ${option.x}, and its unticked box is saved as false, which
        # would hide the project's value.
        "type": "FreeSelect" if field.values else "String",
        "values": ",".join(field.values) or None,
        "default": field.default,
        "scope": None if field.per_step else "Instance",
        "blankIfUnexpandable": False if field.keeps_references else None,
        "renderingOptions": folded | _EDITORS[field.editor] or None,
    }
    return {key: value for key, value in entries.items() if value is not None}
