"""What has to be read from the cluster before a plan can say what to do."""

from dataclasses import replace
from typing import NamedTuple, cast

from jobtrail.kube.api import Api
from jobtrail.kube.objects import Address, ObjectsApi
from jobtrail.manifests.templates import check_main_container, job_for_cron_job, with_overrides
from jobtrail.model.errors import SettingsError
from jobtrail.model.snapshot import Query, Workload
from jobtrail.model.submission import RUN_LABEL
from jobtrail.submit.caller import Ask
from jobtrail.submit.plan import Plan


class Existing(NamedTuple):
    ours: list[Workload]  # they carry the run's label
    namesake: Workload | None  # it has the name that a new one needs


async def existing_workloads(api: Api, plan: Plan, ask: Ask) -> Existing:
    kind = plan.manifest.kind
    listed, _ = await ask(lambda: api.list(Query(kind, RUN_LABEL, plan.run_label)))
    ours = cast("list[Workload]", listed)
    return Existing(ours, await ask(lambda: api.workload(kind, plan.job_name(ours))))


async def with_cron_job_template(api: Api, plan: Plan, ask: Ask) -> Plan:
    """A plan that is not about a CronJob is whole already."""
    if not (name := plan.cron_job):
        return plan
    address = Address(f"/apis/batch/v1/namespaces/{api.namespace}/cronjobs", name, api.namespace)
    if not (cron_job := await ask(lambda: ObjectsApi(api.client).get(address))):
        raise SettingsError(f"cronjob/{name} does not exist in {api.namespace}", "from")
    manifest = job_for_cron_job(name, cron_job)
    check_main_container(plan.options, manifest.containers)
    return replace(plan, manifest=with_overrides(manifest, plan.submission, plan.options), cron_job="")
