"""Jobs that need no manifest, from an image or an object, and changes to any workload's main container."""

import copy
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from jobtrail.kube.parsing import dig, made, template_containers
from jobtrail.manifests import copies, script, secret_env
from jobtrail.manifests.documents import Manifest, read_workload
from jobtrail.model.errors import SettingsError
from jobtrail.model.kinds import Kind
from jobtrail.model.names import valid_name
from jobtrail.model.options import Options
from jobtrail.model.paths import find
from jobtrail.model.sizes import format_size, parse_quantity, parse_size
from jobtrail.model.submission import Submission
from jobtrail.model.text import with_article

_LONGEST_IMAGE_PREFIX = 40
_LEAST_MEMORY = 2**20  # less is a number whose unit was forgotten


def job_for_image(image: str, named_after: str = "") -> Manifest:
    """It is tried once: whoever types a command expects it to run once."""
    if not re.fullmatch(r"[!-~]{1,512}", image := image.strip()):
        raise SettingsError("must be an image's name, such as busybox:1.37", "image")
    repository = re.split(r"[:@]", image.partition("@")[0].rpartition("/")[2])[0]
    name = (
        re.sub(r"[^a-z0-9]+", "-", (named_after or repository).lower())[:_LONGEST_IMAGE_PREFIX].strip("-")
        or "run"
    )
    pod = {"restartPolicy": "Never", "containers": [{"name": "main", "image": image}]}
    return _job({"generateName": f"{name}-"}, {"backoffLimit": 0, "template": {"spec": pod}})


class Origin(NamedTuple):
    """The object in the cluster that a Job is made from."""

    kind: Literal["cronjob", "job"]
    name: str

    @classmethod
    def parse(cls, source: str) -> "Origin":
        word, slash, name = source.strip().partition("/")
        word = word.lower().removesuffix(".batch")
        if not slash or word not in ("cronjob", "cronjobs", "cj", "job", "jobs"):
            raise SettingsError("must be cronjob/NAME or job/NAME", "from")
        try:
            return cls("job" if word.startswith("job") else "cronjob", valid_name(name))
        except SettingsError as error:
            raise SettingsError(error.problem, "from") from None

    def job(self, stored: dict[str, Any] | None = None) -> Manifest:
        return (copies.under_a_new_name if self.kind == "job" else _job_for_cron_job)(self.name, stored)


def _job_for_cron_job(name: str, cron_job: Mapping[str, Any] | None) -> Manifest:
    """As `kubectl create job --from` makes it. Until the CronJob has been read, only the name is known."""
    template = dig(cron_job, ("spec", "jobTemplate")) or {}
    metadata = {
        "generateName": f"{name}-manual-",
        "labels": dig(template, ("metadata", "labels")) or {},
        "annotations": {"cronjob.kubernetes.io/instantiate": "manual"}
        | (dig(template, ("metadata", "annotations")) or {}),
    }
    if cron_job:  # not as its controller, whose history limits could delete it and its log at any moment
        owner = {"apiVersion": "batch/v1", "kind": "CronJob", "name": name}
        metadata["ownerReferences"] = [owner | {"uid": cron_job["metadata"]["uid"]}]
    return _job(metadata, template.get("spec") or {})


def _job(metadata: dict[str, Any], spec: dict[str, Any]) -> Manifest:
    return read_workload({"apiVersion": "batch/v1", "kind": "Job", "metadata": metadata, "spec": spec})


def with_overrides(manifest: Manifest, submission: Submission, options: Options) -> Manifest:
    """With what the submission sets in its main container and that one's pod, or in those of each role."""
    command, amounts, account = script.command(submission), _amounts(submission), _account(submission)
    variables = {
        name: {"value": _literal(value, "env", f"the value of {name}")} for name, value in options.env or ()
    }
    variables |= secret_env.references(submission) | script.variables(submission)
    if not (command or variables or amounts or account):
        return manifest
    if command and not manifest.kind.takes_command:
        problem = f"cannot be set in {with_article(manifest.kind.name)}, whose containers only serve its work"
        raise SettingsError(problem, "script" if submission.script else "command")
    if manifest.kind.container_overrides:
        _refuse_what_needs_a_pod(manifest.kind, submission)
    body = copy.deepcopy(manifest.body)
    try:
        containers = list(_main_containers(manifest.kind, body, next(iter(options.main_containers), None)))
        for pod, container in containers:
            if command:
                container["command"] = [_literal(word, "command", "a word") for word in command]
                container.pop("args", None)
            if variables:
                container["env"] = _with_variables(container.get("env") or [], variables)
            for side in ("requests", "limits") if amounts else ():
                made(container, "resources" if pod else "resourcesPerNode", side).update(amounts)
            if account:
                pod["serviceAccountName"] = account
                pod.pop("serviceAccount", None)  # its former name
            script.mount(submission, pod, container)
    except (AttributeError, KeyError, TypeError):
        raise SettingsError(
            "containers, their env and volumes must be lists of mappings with names, and resources a mapping",
            "manifest",
        ) from None
    if not containers:
        raise SettingsError("has no container in which to set what was given beside it", "manifest")
    return replace(manifest, body=body)


def pod_templates(kind: Kind, body: dict[str, Any]) -> Iterator[Any]:
    yield dig(body, kind.pod_template)
    yield from find(body, *kind.templates)


def _main_containers(
    kind: Kind, body: dict[str, Any], chosen: str | None
) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
    """Each with its pod's spec, which is empty if the workload has none."""
    if kind.container_overrides:
        yield {}, made(body, *kind.container_overrides)
    for template in filter(None, pod_templates(kind, body)):
        names = template_containers(template)
        candidates = (chosen,) if chosen else (*kind.main_containers, *names)
        if name := next((name for name in candidates if name in names), None):
            pod = template["spec"]
            yield pod, next(each for each in pod["containers"] if each["name"] == name)


def _refuse_what_needs_a_pod(kind: Kind, submission: Submission) -> None:
    for name in ("script", "inputs", "service_account"):
        if getattr(submission, name):
            raise SettingsError(
                f"cannot be set in {with_article(kind.name)}, whose pods its runtime describes", name
            )


def _amounts(submission: Submission) -> dict[str, str]:
    amounts = {}
    if cpu := _text(submission.cpu):
        if not (re.fullmatch(r"[0-9]{0,9}\.?[0-9]{1,9}m?", cpu) and parse_quantity(cpu)):
            raise SettingsError(f"{cpu!r} is not a number of cores above 0, such as 2, 0.5 or 500m", "cpu")
        amounts["cpu"] = cpu
    if memory := _text(submission.memory):
        try:
            size = parse_size(memory)
        except ValueError as error:
            raise SettingsError(str(error), "memory") from None
        if size < _LEAST_MEMORY:
            raise SettingsError(f"{memory} is only {size} bytes; give a size such as 500Mi or 2Gi", "memory")
        amounts["memory"] = format_size(size)
    return amounts


def _account(submission: Submission) -> str:
    try:
        return (name := _text(submission.service_account)) and valid_name(name)
    except SettingsError as error:
        raise SettingsError(error.problem, "service_account") from None


def _text(value: object) -> str:
    return "" if value is None else str(value).strip()


def _with_variables(existing: list[dict[str, Any]], given: Mapping[str, Any]) -> list[dict[str, Any]]:
    """One that exists keeps its place, because later ones may refer to it."""
    ours = {name: {"name": name, **source} for name, source in given.items()}
    names = {each["name"] for each in existing}
    return [*(ours.get(each["name"], each) for each in existing), *(ours[n] for n in ours if n not in names)]


def _literal(text: str, option: str, what: str) -> str:
    """The kubelet expands `$(NAME)`, and reads `$$` as `$`. The server would replace a stray byte."""
    if re.search(r"[\ud800-\udfff]", text):
        raise SettingsError(f"{what} is not UTF-8 text; encode it, or send it as one of the `inputs`", option)
    return re.sub(r"\$(?=[$(])", "$$", text)
