"""From a Submission to a plan for each of its workloads."""

import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from jobtrail.manifests import secret_env, templates
from jobtrail.manifests.documents import Companion, Objects, Source, read_objects
from jobtrail.model.errors import SettingsError
from jobtrail.model.options import Options
from jobtrail.model.submission import Submission
from jobtrail.submit.plan import Plan


def plans_for(
    submission: Submission, sources: Sequence[Source] | None, options: Options
) -> tuple[list[Plan], tuple[Companion, ...]]:
    """`sources` are the contents of the submission's `job`, if it has one."""
    if (sources is not None) + bool(submission.image) + bool(submission.from_) != 1:
        raise SettingsError("give exactly one of a manifest, an image, and a CronJob to run from")
    submission = replace(submission, command=_words(submission.command))
    cron_job = templates.cron_job_name(submission.from_) if submission.from_ else ""
    if cron_job:
        objects = Objects((templates.job_for_cron_job(cron_job),))
    elif submission.image:
        objects = Objects((templates.job_for_image(submission.image),))
    else:
        objects = read_objects(sources or ())
    companions = (*objects.companions, *secret_env.secrets_for(submission, objects.workloads))
    for_the_run = [*dict.fromkeys((c.api_version, c.kind, c.name) for c in companions if c.lasts_for_run)]
    if cron_job:
        return [
            Plan(submission, objects.workloads[0], options, cron_job=cron_job, companions=for_the_run)
        ], companions
    plans, seen = [], Counter[str]()
    for manifest in objects.workloads:
        templates.check_main_container(options, manifest.containers)
        own = submission
        if objects.workloads[1:]:
            # Each needs a run label of its own, or it would take the others for its earlier tries. This
            # recipe must not change: a retry after an upgrade would start a twin.
            seen[ref := manifest.kind.ref(manifest.name)] += 1
            own = replace(submission, run_id=f"{submission.run_id}\0{ref}\0{seen[ref]}")
        whole = templates.with_overrides(manifest, submission, options)
        plans.append(Plan(own, whole, options, companions=for_the_run))
    return plans, companions


def _words(command: Sequence[str] | str) -> tuple[str, ...]:
    try:
        return tuple(shlex.split(command) if isinstance(command, str) else map(str, command))
    except ValueError:
        raise SettingsError("has a quote that is not closed, or ends in a backslash", "command") from None
