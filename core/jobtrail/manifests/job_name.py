"""The labels in which a Job's pods carry its name."""

from typing import Any

from jobtrail.kube.parsing import dig


def forget_job_name(body: dict[str, Any]) -> None:
    """For a Job that gets another name than its manifest's. The server holds these labels to the name."""
    labels = dig(body, ("spec", "template", "metadata", "labels"))
    if isinstance(labels, dict) and not body["spec"].get("manualSelector"):
        for label in ("job-name", "batch.kubernetes.io/job-name"):
            labels.pop(label, None)
