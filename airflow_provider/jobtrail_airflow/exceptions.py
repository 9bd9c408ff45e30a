"""What a task raises when its Job does not succeed. Airflow's retry policies tell causes apart by class."""

from jobtrail import Outcome
from jobtrail_airflow.airflow_versions import exceptions


class JobError(exceptions.AirflowException):
    """The base of the others. Raised itself if the Job was deleted, or the cluster could not be reached."""

    outcome: Outcome
    cause: str
    exit_code: int | None  # the container's; None if none exited


class JobFailedError(JobError):
    """The work itself failed."""


class JobOutOfMemoryError(JobError):
    """Its pods were killed for using more memory than their limit."""


class JobDisruptedError(JobError):
    """Its pods were evicted or preempted, or their node was lost or refused them."""


class JobTimedOutError(JobError):
    """One of jobtrail's timeouts passed, or the Job's own `activeDeadlineSeconds`."""


class JobStuckError(JobError):
    """It could not run, as for want of an image, and was given up on."""


class PermanentJobError(JobError, exceptions.AirflowFailException):
    """No retry can help, so Airflow makes none, and asks no policy."""


class JobStuckForGoodError(JobStuckError, PermanentJobError):
    """It can never run as it is, as with an invalid name for its image."""
