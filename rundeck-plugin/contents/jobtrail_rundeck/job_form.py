"""The Job that the create step's fields describe. They are those of Kubernetes-Create-Job."""

from collections.abc import Callable, Iterable
from typing import Any

from jobtrail import SettingsError
from jobtrail.hosts import load_yaml
from jobtrail_rundeck.form import TITLES, Form
from jobtrail_rundeck.submission import unspaced

Json = dict[str, Any]
Warn = Callable[[str], None]

_LONGEST_NUMBER = 18  # digits


def read_job(form: Form, warn: Warn) -> Json:
    if form.text("selectors"):
        warn(f'"{TITLES["selectors"]}" has no effect, because Kubernetes makes a Job\'s selector itself')
    metadata = _given(
        name=form.required("name"),
        labels=_words(form, "labels"),
        annotations=_pairs("annotations", _by_commas(form, "annotations")),
    )
    spec = _given(
        completions=_number(form.text("completions"), "completions"),
        parallelism=_number(form.text("parallelism"), "parallelism"),
        activeDeadlineSeconds=_number(form.text("active_deadline_seconds"), "active_deadline_seconds"),
        backoffLimit=_number(form.text("backoff_limit"), "backoff_limit"),
        template={"metadata": metadata, "spec": _pod(form, warn)},
    )
    job = {"apiVersion": form.text("api_version") or "batch/v1", "kind": "Job"}
    overrides = load_yaml(unspaced(form.document("overrides")) or "", "overrides") or {}
    if not isinstance(overrides, dict):
        raise SettingsError(
            "must be a part of a Job, such as `spec: {ttlSecondsAfterFinished: 600}`", "overrides"
        )
    return dict(_merged(job | {"metadata": metadata, "spec": spec}, overrides))


def _pod(form: Form, warn: Warn) -> Json:
    return _given(
        restartPolicy=form.text("job_restart_policy") or "Never",
        serviceAccountName=form.text("serviceaccount"),
        nodeSelector=_words(form, "node_selectors"),
        tolerations=list(map(_toleration, _mappings(form, "tolerations"))),
        imagePullSecrets=[{"name": name.strip()} for name in _by_commas(form, "imagepullsecrets")],
        volumes=_mappings(form, "volumes"),
        containers=[_container(form, warn)],
    )


def _container(form: Form, warn: Warn) -> Json:
    command = form.text("container_command")
    variables = _pairs("environments", _by_lines(form, "environments"))
    return _given(
        name=form.text("container_name") or "main",
        image=form.required("container_image"),
        imagePullPolicy=form.text("image_pull_policy"),
        command=command and command.split(" "),  # not as a shell would, which would change working jobs
        args=form.context("config.container_args").splitlines() if form.text("container_args") else None,
        env=[*({"name": name, "value": value} for name, value in variables.items()), *_secrets(form, warn)],
        envFrom=_mappings(form, "env_from"),
        resources=_given(
            requests=_words(form, "resources_requests"), limits=_words(form, "resources_limits")
        ),
        volumeMounts=_mappings(form, "volume_mounts"),
    )


def _secrets(form: Form, warn: Warn) -> Iterable[Json]:
    field = "environments_secrets"
    for name, source in _pairs(field, _by_lines(form, field)).items():
        secret, colon, key = source.partition(":")
        if colon:
            yield {"name": name, "valueFrom": {"secretKeyRef": {"name": secret.strip(), "key": key.strip()}}}
        else:
            warn(f'"{TITLES[field]}": {name} is not set, because its line is not NAME=secret:key')


def _toleration(given: Json) -> Json:
    seconds = given.pop("toleration_seconds", None)  # the only spelling that Kubernetes-Create-Job knows
    return given | _given(tolerationSeconds=None if seconds is None else _number(str(seconds), "tolerations"))


def _merged(base: Any, over: Any) -> Any:
    """Mappings merge by key, and lists of named things by name. `null` removes, and all else replaces."""
    if isinstance(over, dict):
        base = base if isinstance(base, dict) else {}
        whole = base | {key: _merged(base.get(key), value) for key, value in over.items()}
        return {key: value for key, value in whole.items() if value is not None}
    if _are_named(base) and _are_named(over):
        changes, names = {each["name"]: each for each in over}, {each["name"] for each in base}
        kept = [_merged(each, changes.get(each["name"], {})) for each in base]
        return [*kept, *(each for each in over if each["name"] not in names)]
    return over


def _are_named(items: object) -> bool:
    """A volume may be mounted twice, so the names of mounts tell nothing apart."""

    def is_named(item: object) -> bool:
        return isinstance(item, dict) and isinstance(item.get("name"), str) and "mountPath" not in item

    return isinstance(items, list) and bool(items) and all(map(is_named, items))


# Reading one field.


def _given(**values: Any) -> Json:
    return {key: value for key, value in values.items() if value or value == 0}


def _by_commas(form: Form, field: str) -> list[str]:
    return [entry for entry in (form.text(field) or "").split(",") if entry.strip()]


def _by_lines(form: Form, field: str) -> list[str]:
    return [line for line in form.context(f"config.{field}").splitlines() if line.strip()]


def _pairs(field: str, entries: list[str]) -> dict[str, str]:
    pairs = {}
    for number, entry in enumerate(entries, 1):
        name, equals, value = entry.partition("=")
        if not (equals and name.strip()):  # it is not quoted, as it may be part of a secret
            raise SettingsError(f"entry {number} is not NAME=VALUE", field)
        pairs[name.strip()] = value
    return pairs


def _words(form: Form, field: str) -> dict[str, str]:
    return {name: value.strip() for name, value in _pairs(field, _by_commas(form, field)).items()}


def _number(text: str | None, field: str) -> int | None:
    if text and not (text.isdecimal() and len(text) <= _LONGEST_NUMBER):
        raise SettingsError(f"{text[:40]!r} is not a whole number", field)
    return int(text) if text else None


def _mappings(form: Form, field: str) -> list[Json]:
    given = load_yaml(form.document(field) or "", field) or []
    entries = given if isinstance(given, list) else [given]
    if not all(isinstance(each, dict) for each in entries):
        raise SettingsError("must be a YAML list of mappings, as in a pod's spec", field)
    return entries
