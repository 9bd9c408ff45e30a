"""The steps and their forms. `make generate` writes plugin.yaml and the table in the docs from here.

They are declared beside the scripts, whose errors name fields by title: Rundeck does not unpack plugin.yaml.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from jobtrail.hosts import OPTIONS, options_for

# In the form's order. All but the first are folded.
GROUPS = (
    "Main",
    "Files",
    "Job",
    "Pod",
    "Container",
    "Clean-up",
    "Connection",
    "Output",
    "Limits",
    "Advanced",
)


@dataclass(frozen=True)
class Field:
    title: str
    help: str  # the form shows it as plain text
    group: str = "Main"
    values: tuple[str, ...] = ()  # offered in a list; anything else may still be typed
    editor: Literal["line", "lines", "yaml", "key"] = "line"  # a key is a path in key storage
    per_step: bool = False  # otherwise a project or the server may give the value
    keeps_references: bool = False  # a `${…}` that Rundeck cannot expand is left, and not blanked
    default: str | None = None  # rarely: the form saves it in the step, where it hides the project's value
    more: str = ""  # Markdown, for the docs alone


@dataclass(frozen=True)
class Step:
    mode: str  # the script's argument
    title: str
    help: str
    fields: Mapping[str, Field]  # within a group, in this order

    @property
    def name(self) -> str:
        return f"jobtrail-{self.mode}-job"


def _option(name: str) -> Field:
    option = OPTIONS[name]
    values = option.choices or option.value.suggestions
    return Field(option.title, option.description, option.group, values, option.value.editor, option.per_step)


def _form(own: Mapping[str, Field], mode: Literal["wait", "run"]) -> dict[str, Field]:
    """A step's own fields, and then the options that are not among them."""
    options = {name: _option(name) for name in options_for(mode) if name not in own}
    return {**own, **options, **_FOLLOWING, **_EVERY_STEP}


_FLAG = ("true", "false")

_EVERY_STEP = {
    "config_file": Field(
        "Kubeconfig file",
        "A path on the Rundeck server. The fields below may not name another cluster.",
        "Connection",
    ),
    "stored_kubeconfig": Field(
        "Stored kubeconfig", "A whole kubeconfig, in key storage.", "Connection", editor="key"
    ),
    "context": Field("Context", "The kubeconfig's context. Its current one by default.", "Connection"),
    "url": Field("Cluster URL", "The API server's address. It needs a token.", "Connection"),
    "token": Field(
        "Token", "A bearer token for the cluster URL, in key storage.", "Connection", editor="key"
    ),
    "ssl_ca_cert": Field(
        "CA certificate file",
        "The CA that signed the cluster URL's certificate, as a path on the Rundeck server.",
        "Connection",
    ),
    "verify_ssl": Field(
        "Verify TLS", "Check the cluster URL's certificate. The default is true.", "Connection", _FLAG
    ),
    "debug": Field(
        "Debug",
        "Show jobtrail's requests and decisions. The default is false.",
        "Advanced",
        _FLAG,
        more="Running the job with debug output does so too.",
    ),
    "interpreter": Field(
        "Python interpreter",
        "Python 3.10 or later on the Rundeck server, by name or path. It needs no packages.",
        "Advanced",
        default="python3",
    ),
}

_FOLLOWING = {
    "export_data": Field(
        "Export data",
        "Pass the outcome and result to later steps, through a Key Value Data log filter. "
        "The default is false.",
        "Output",
        _FLAG,
        more="See [Data for later steps](#data-for-later-steps).",
    ),
    "allow_directives": Field(
        "Allow directives",
        "Let log filters obey the pods' own RUNDECK lines. The default is false.",
        "Output",
        _FLAG,
        more="See [Output](#output).",
    ),
    "kill_delay": Field(
        "Kill delay",
        "How long a killed step waits before it gives up on its Job. If Rundeck shuts down within that time, "
        "the Job is kept. The default is 12s.",
        "Limits",
        more="See [Kills and restarts](#kills-and-restarts).",
    ),
}

_WAIT = {
    "name": Field(
        "Name",
        "The Job's name, or KIND/NAME. Separate several with commas or spaces.",
        per_step=True,
        more="See [several workloads](several.md).",
    ),
    "selector": _option("selector"),
    "namespace": Field("Namespace", "The Job's namespace.", default="default"),
    "retries": Field(
        "Retries",
        "For steps moved from Kubernetes-Wait-Job. Retries times sleep stands in for the reconnect timeout.",
        "Advanced",
        per_step=True,
    ),
    "sleep": Field("Sleep", "In seconds. See Retries.", "Advanced", per_step=True),
}

_RUN = {
    "manifest": Field(
        "Manifest",
        "The Job and any objects that come with it, as YAML or JSON. Rundeck blanks a script's variable that "
        "is in braces, unless a space follows the opening brace. Pass options through Environment.",
        editor="yaml",
        per_step=True,
        keeps_references=True,
        more="See [Manifests](manifests.md). Give one of `manifest`, `manifest_file`, `from` and `image`.",
    ),
    "manifest_file": Field(
        "Manifest file",
        "A file or a folder on the Rundeck server, in place of a manifest's text.",
        "Files",
        per_step=True,
    ),
    "from": Field(
        "From",
        "In place of a manifest, cronjob/NAME runs that CronJob now, and job/NAME runs a copy of that Job.",
        per_step=True,
    ),
    "image": Field(
        "Image",
        "In place of a manifest, an image to run once.",
        per_step=True,
        more="See [Without a manifest](manifests.md#without-a-manifest).",
    ),
    "command": Field(
        "Command",
        "Replaces the main container's command, or gives a script's arguments. It is split into words as a "
        "shell would.",
        per_step=True,
        keeps_references=True,
        more="Nothing is expanded.",
    ),
    "script": Field(
        "Script",
        "A file to run, by its #! line or else with sh: a path on the Rundeck server, or a File option, "
        "written as option.NAME. It takes no text, which Rundeck would alter.",
        "Files",
        per_step=True,
        keeps_references=True,
        more="See [Scripts](scripts.md#in-rundeck).",
    ),
    "inputs": Field(
        "Inputs",
        "Files for the folder $JOBTRAIL_INPUTS, one on each line: a path on the Rundeck server, or a File "
        "option, written as option.NAME.",
        "Files",
        editor="lines",
        per_step=True,
    ),
    "cpu": Field(
        "CPU", "The main container's request and limit, such as 2 or 500m.", "Container", per_step=True
    ),
    "memory": Field(
        "Memory", "The main container's request and limit, such as 2Gi.", "Container", per_step=True
    ),
    "service_account": Field("Service account", "The one that the pod runs as.", "Pod", per_step=True),
    "env": replace(
        _option("env"),
        help=f"{OPTIONS['env'].help} Give one on each line. To pass an option's value unchanged, "
        "write the line as: DATE from option.date",
        keeps_references=True,
    ),
    "secret_options": Field(
        "Secret options",
        "Names of secure options, separated by commas. Each becomes a variable, through a Secret that goes "
        "with the Job. To name the variable, write: PASSWORD from option.db_password",
        "Container",
        per_step=True,
    ),
    "namespace": Field(
        "Namespace",
        "Where the Job goes, if its manifest does not say.",
        more="It must agree with the manifest's. If neither gives one, it is the kubeconfig's.",
    ),
    "adopt": Field(
        "Adopt",
        "If an earlier execution with the same options left this step's Job running, follow that Job and "
        "start none. By default it does so if the step's fields and files are unchanged too.",
        "Advanced",
        _FLAG,
        more="See [Kills and restarts](#kills-and-restarts).",
    ),
    "detach": Field(
        "Detach",
        "Submit the Job and go on, without waiting for it. The default is false.",
        "Advanced",
        _FLAG,
        per_step=True,
        more="See [Without waiting](#without-waiting).",
    ),
    "step_id": Field(
        "Step id",
        "A name for this step, by which a retry finds its Job. Needed only if the manifest changes between "
        "retries.",
        "Advanced",
        per_step=True,
        more="See [Retries](#retries).",
    ),
}


def _of_job(title: str, help_: str, group: str, **more: Any) -> Field:
    return Field(title, help_, group, per_step=True, **more)


_ONE_JOB = {"name": _of_job("Name", "The Job's name.", "Main"), "namespace": _WAIT["namespace"]}
_PAIRS = "As KEY=VALUE, separated by commas."
_AS_IN_A_POD = "A YAML list, as in a pod's spec."

# The names and meanings are those of Kubernetes-Create-Job.
_CREATE = _ONE_JOB | {
    "container_image": _of_job("Image", "The image to run.", "Main"),
    "container_command": _of_job(
        "Command", "Replaces the image's entry point. It is split at each space; quotes mean nothing.", "Main"
    ),
    "container_args": _of_job("Arguments", "One on each line.", "Main", editor="lines"),
    "environments": _of_job("Environment", "NAME=VALUE, one on each line.", "Main", editor="lines"),
    "labels": _of_job("Labels", f"Of the Job and its pods. {_PAIRS}", "Job"),
    "annotations": _of_job("Annotations", f"Of the Job and its pods. {_PAIRS}", "Job"),
    "completions": _of_job("Completions", "How many pods must succeed.", "Job"),
    "parallelism": _of_job("Parallelism", "How many pods may run at once.", "Job"),
    "backoff_limit": _of_job("Backoff limit", "How often a failed pod is retried. 6 by default.", "Job"),
    "active_deadline_seconds": _of_job("Deadline", "The Job fails after so many seconds.", "Job"),
    "job_restart_policy": _of_job(
        "Restart policy", "Never, which is the default, or OnFailure.", "Pod", values=("Never", "OnFailure")
    ),
    "serviceaccount": _of_job("Service account", "The one that the pod runs as.", "Pod"),
    "node_selectors": _of_job("Node selector", f"The labels that its node must have. {_PAIRS}", "Pod"),
    "tolerations": _of_job("Tolerations", _AS_IN_A_POD, "Pod", editor="yaml"),
    "imagepullsecrets": _of_job("Image pull secrets", "Names of Secrets, separated by commas.", "Pod"),
    "volumes": _of_job("Volumes", _AS_IN_A_POD, "Pod", editor="yaml"),
    "container_name": _of_job("Container name", "It is main by default.", "Container"),
    "image_pull_policy": _of_job(
        "Image pull policy",
        "Always, Never or IfNotPresent. Kubernetes chooses by default.",
        "Container",
        values=("Always", "Never", "IfNotPresent"),
    ),
    "environments_secrets": _of_job(
        "Environment from Secrets", "NAME=secret:key, one on each line.", "Container", editor="lines"
    ),
    "env_from": _of_job("Environment from whole objects", _AS_IN_A_POD, "Container", editor="yaml"),
    "resources_requests": _of_job("Requests", "Such as cpu=4,memory=1Gi.", "Container"),
    "resources_limits": _of_job("Limits", "Such as cpu=4,memory=1Gi.", "Container"),
    "volume_mounts": _of_job("Volume mounts", _AS_IN_A_POD, "Container", editor="yaml"),
    "keep_for": replace(
        _option("keep_for"), help="Remove the Job this long after its end. By default it stays."
    ),
    "overrides": _of_job(
        "Further YAML",
        "A part of a Job's manifest, which is merged over what the other fields give.",
        "Advanced",
        editor="yaml",
        keeps_references=True,
        more="See [Further YAML](rundeck-job-steps.md#further-yaml).",
    ),
    "api_version": _of_job("API version", "It is batch/v1 by default.", "Advanced"),
    "selectors": _of_job(
        "Selectors", "For steps moved from Kubernetes-Create-Job. It has no effect.", "Advanced"
    ),
    "replace": _option("replace"),
    "queue_timeout": _option("queue_timeout"),
}

JOB_FIELDS = tuple(name for name, field in _CREATE.items() if field.per_step)

_RERUN = _ONE_JOB | {
    # As in Kubernetes-Run-Job, it is on unless the step gives it, and a blank value is off.
    "force": Field("Force", "Delete the Job even if it is still running.", values=_FLAG, default="true"),
}

_NOT_FOLLOWING = {
    "timeout": replace(_option("timeout"), group="Limits"),
    "reconnect_timeout": _option("reconnect_timeout"),
    **_EVERY_STEP,
}

STEPS = (
    Step(
        "wait",
        "Wait for a Kubernetes Job",
        "Show a Job's logs live, from every pod, and end as the Job ends.",
        _form(_WAIT, "wait"),
    ),
    Step(
        "run",
        "Run a Kubernetes Job",
        "Submit a Job, show its logs live, end as it ends, and clean up.",
        _form(_RUN, "run"),
    ),
    Step(
        "create",
        "Create a Kubernetes Job",
        "Create a Job from these fields, and go on without waiting for it.",
        _CREATE | _NOT_FOLLOWING,
    ),
    Step(
        "rerun",
        "Run a Kubernetes Job again",
        "Replace a Job with a new one of the same name and spec, and go on without waiting for it.",
        _RERUN | _NOT_FOLLOWING,
    ),
    Step(
        "delete",
        "Delete a Kubernetes Job",
        "Delete a Job, and wait until its pods have gone.",
        _ONE_JOB | _NOT_FOLLOWING,
    ),
)
