"""A request to run a workload, and the marks that tie the workload to that request."""

import uuid
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from os import PathLike

SAFE_TTL = 3600  # seconds; a shorter TTL is raised to this, to outlast a lost connection or a retry's delay

ID_LABEL = "jobtrail/id"  # a digest of the run id, if there is one
RUN_LABEL = "jobtrail/run"  # shared by all the tries at one workload under that id
EXPIRES_LABEL = "jobtrail/expires"  # where no TTL removes it: the earliest time at which a later run may
USER_LABEL = "jobtrail/user"  # the token with which its run has signed its companions
ROUND_ANNOTATION = "jobtrail/round"
SERIAL_ANNOTATION = "jobtrail/serial"
TTL_ANNOTATION = "jobtrail/ttl-seconds"  # for how long it is to stay after its end
SUSPENDED_ANNOTATION = "jobtrail/suspended"
BEFORE_STOP_ANNOTATION = "jobtrail/before-stop"  # what stopping a Job has overwritten in its spec
REQUEST_ANNOTATION = "jobtrail/request"  # which request created it, in case that never heard the answer
MANIFEST_ANNOTATION = "jobtrail/manifest"  # a digest
WORK_ANNOTATION = "jobtrail/work"  # which part of its manifest it is, and what came with it
LASTING_ANNOTATION = "jobtrail/came-with"  # a workload that lasts, such as a Deployment, and may look for it
OWNS_ANNOTATION = "jobtrail/owns"  # one of the objects that last for its run, such as configmap/settings
SECRETS_ANNOTATION = "jobtrail/secrets"  # the names of those that go when the run ends
ENV_SECRET_PREFIX = "jobtrail-"  # with 16 hex digits, the name of the one that holds `secret_env`
UNREAD_ANNOTATION = "jobtrail/log-unread"  # lifted once the log has been shown
OUTCOME_ANNOTATION = "jobtrail/outcome"  # written by the wait that cleaned up after it
ORIGINAL_ANNOTATION = "jobtrail/original"  # what a workload that may be healed was made from
HEALS_ANNOTATION = "jobtrail/heals"  # those that led to it
HEALING_ANNOTATION = "jobtrail/healing"  # the heal that leads from it to its successor
SKIPS_ANNOTATION = "jobtrail/skips"  # the indexes that an earlier try completed; see submit/resumption
RESUMES_ANNOTATION = "jobtrail/resumes"  # that try's name and uid
RESUMED_BY_ANNOTATION = "jobtrail/resumed-by"  # on that try: the name of the Job that resumes it
HELD_ANNOTATION = "jobtrail/held"  # the parallelism that it gets once it has been told what to skip
CUT_SHORT_ANNOTATION = "jobtrail/cut-short"  # indexes that it counts as completed, and that were not
PLACEHOLDER_ANNOTATION = "jobtrail/placeholder-for"  # see healing/placeholder
RERUN_ANNOTATION = "jobtrail/rerun"  # a digest of the id of the request that made it in another Job's place
SPARE_ANNOTATION = "jobtrail/spare"  # see lifecycle/rerun_plan
SPARE_OF_ANNOTATION = "jobtrail/spare-of"  # a uid
LIFETIME_ANNOTATION = "jobtrail/lifetime"  # the user's, on an object that is to go when its Job goes
USERS_ANNOTATION = "jobtrail/used-by"  # on a companion; see submit/sharing

FIELD_MANAGER = "jobtrail"

# Of `metadata`. A manifest that was dumped from a cluster has them.
SERVER_FIELDS = ("uid", "resourceVersion", "creationTimestamp", "generation", "managedFields")

FilePath = str | PathLike[str]
Inputs = Sequence[FilePath] | FilePath | Mapping[str, FilePath | bytes]


class MadeUpId(str):
    """The id of a run that was given none. Nothing will retry it, so its success need not be remembered."""


@dataclass(frozen=True)
class Submission:
    """Give one to `follow` or `wait` in place of a name, and the workload is submitted first."""

    job: object = field(default=None, repr=False)
    """The manifest: YAML or JSON text or bytes, a file's or a folder's path, a dict, a `V1Job`, or a list of
    these. Give one of `job`, `image` and `from_`."""

    run_id: str = field(default_factory=lambda: MadeUpId(uuid.uuid4().hex))
    """Names the work. The same id again reattaches to its Job, or gives the success that that had."""

    round: str = ""
    """Changes when someone asks for the step to be done again, so that an earlier success does not count."""

    labels: Mapping[str, str] = field(default_factory=dict, hash=False)
    """Added to the workload and its pods, except where the manifest sets the same key."""

    _: KW_ONLY

    image: str | None = None
    """Run this image once, as a Job."""

    from_: str | None = None
    """`cronjob/NAME`, to run that CronJob now, or `job/NAME`, to run a copy of that Job."""

    command: Sequence[str] | str = field(default=(), repr=False, hash=False)
    """Replaces the main container's command and arguments. Text is split into words as a shell would."""

    secret_env: Mapping[str, str] = field(default_factory=dict, repr=False, hash=False)
    """Variables of the main container. Their values are kept in a Secret that goes with the workload."""

    script: FilePath | bytes | Mapping[str, FilePath] | None = field(default=None, repr=False)
    """Text or a file's path, to run by its `#!` line or else with `sh`. `command` is then its arguments.
    A dict of one name and a path gives the file another name."""

    inputs: Inputs = field(default=(), repr=False, hash=False)
    """Files for the folder `$JOBTRAIL_INPUTS`: their paths, or a dict from names to paths or bytes."""

    cpu: float | str | None = None
    """The main container's request and limit, such as `2` or `500m`."""

    memory: int | str | None = None
    """The main container's request and limit, such as `2Gi`."""

    service_account: str | None = None
    """The one that the main container's pod runs as."""


@dataclass(frozen=True, kw_only=True)
class StepSubmission(Submission):
    """For a host, which derives the id from its step.

    Its manifest may differ from try to try, as with a timestamp in a template, and is still the same work.
    """

    former_run_id: str = ""
    """The id that an earlier release derived for this step. Only work of the same round is taken from it."""

    existing: str = ""
    """The name of a workload that an earlier try of this step made. It is taken over, and none is created."""

    name: str = ""
    """The step's name. A Job that is made from `image` is named after it, and not after the image."""

    strict: bool = True
    """False lets the server drop the fields that it does not know, with a warning, as other tools do."""
