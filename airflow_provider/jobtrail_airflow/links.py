"""`links`: buttons on a task, to a log search or a dashboard.

Airflow keeps a link's URL in an XCom, and writes that only as the task ends. These are written as soon as
the Job has a name, so they work while it runs.
"""

import math
from collections.abc import Mapping
from typing import Any

import attrs  # comes with Airflow, whose version 2 stores a link by its attrs fields

from jobtrail import Checkpoint, Outcome, SettingsError
from jobtrail_airflow.airflow_versions import BaseOperatorLink, Context, LinkXCom
from jobtrail_airflow.task_try import TaskTry
from jobtrail_airflow.templating import render_text

Links = Mapping[str, str] | None


@attrs.define
class JobLink(BaseOperatorLink):
    """One button. Airflow 2 stores this class's path with a DAG."""

    name: str = ""

    @property
    def xcom_key(self) -> str:
        return f"_link_jobtrail_{self.name}"

    def get_link(self, operator: Any, *, ti_key: Any) -> str:
        """The URL that the task has stored, or none before it has a Job."""
        return str(LinkXCom.get_one(key=self.xcom_key, **TaskTry.of(ti_key).instance_key) or "")


def buttons_for(links: Links) -> tuple[JobLink, ...]:
    if not isinstance(links, Mapping | None):
        raise TypeError("links must be a dict from buttons' names to URLs")
    return tuple(map(JobLink, links or ()))


def urls_for(operator: Any, context: Context, job: Checkpoint | Outcome) -> dict[str, str]:
    """By their buttons' names. Before there is an outcome, the times are those of the task."""
    if not operator.links:
        return {}
    times = (job.started_at, job.ended_at) if isinstance(job, Outcome) else (None, None)
    started, ended = times[0] or context["ti"].start_date, times[1]
    facts = {
        "name": job.name,
        "namespace": job.namespace,
        "uid": job.uid or "",
        "start_ms": math.floor(started.timestamp()) * 1000,
        # The cluster's times are rounded down to the second.
        "end_ms": math.floor(ended.timestamp() + 1) * 1000 if ended else "",
    }
    urls = {
        name: render_text(operator, "links", url, context, job=facts) for name, url in operator.links.items()
    }
    for name, url in urls.items():
        if not url.startswith(("https://", "http://")):
            raise SettingsError(f"{name!r} must begin with https:// or http://", "links")
    return urls


def store_urls(urls: Mapping[str, str], context: Context) -> None:
    for name, url in urls.items():
        LinkXCom.set(key=JobLink(name).xcom_key, value=url, **TaskTry.of(context["ti"]).instance_key)
