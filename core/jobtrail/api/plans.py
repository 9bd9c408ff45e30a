"""From a Submission to a plan for each of its workloads."""

import shlex
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from jobtrail.healing.plans import plan_class
from jobtrail.inputs.known_kinds import BUILT_IN_KINDS, KnownKinds
from jobtrail.manifests import script, secret_env, templates
from jobtrail.manifests.documents import Companion, Objects, Source, read_objects
from jobtrail.model.errors import SettingsError
from jobtrail.model.options import Options, check_main_container
from jobtrail.model.submission import MadeUpId, StepSubmission, Submission
from jobtrail.submit.identity import Work, digests_of
from jobtrail.submit.plan import Plan


def plans_for(
    submission: Submission,
    sources: Sequence[Source] | None,
    options: Options,
    kinds: KnownKinds = BUILT_IN_KINDS,
) -> tuple[list[Plan], tuple[Companion, ...]]:
    """`sources` are the contents of the submission's `job`, if it has one. Its other files have been read."""
    if (sources is not None) + bool(submission.image) + bool(submission.from_) != 1:
        raise SettingsError("give exactly one of a manifest, an image, and a CronJob or a Job to run from")
    if not submission.run_id.strip():
        raise SettingsError("must not be blank; leave it out for a run that has no id", "run_id")
    submission = replace(submission, command=_words(submission.command))
    origin = templates.Origin.parse(submission.from_) if submission.from_ else None
    if origin:
        objects = Objects((origin.job(),))
    elif submission.image:
        step = submission.name if isinstance(submission, StepSubmission) else ""
        objects = Objects((templates.job_for_image(submission.image, step),))
    else:
        objects = read_objects(sources or (), kinds, in_order=options.in_order)
    companions = (
        *objects.companions,
        *secret_env.secrets_for(submission, objects.workloads),
        *script.secrets_for(submission, objects.workloads),
    )
    digests = [] if isinstance(submission.run_id, MadeUpId) else digests_of(companions, submission.run_id)
    plans, seen = [], Counter[str]()
    for place, manifest in enumerate(objects.workloads, 1):
        seen[ref := manifest.kind.ref(manifest.name)] += 1
        # It cannot have seen those of later steps, so a retry may mend them and still take its success.
        before_it = {name: content for step, name, content in digests if step <= manifest.step}
        work = Work(f"{ref}\0{seen[ref]}", f"{place}/{len(objects.workloads)}", before_it)
        if not origin:
            check_main_container(options, manifest.containers)
            manifest = templates.with_overrides(manifest, submission, options)  # noqa: PLW2901
        kind_of_plan = plan_class(manifest, options)
        plans.append(
            kind_of_plan(submission, manifest, options, work, companions, origin, skipped=objects.skipped)
        )
    return plans, companions


def _words(command: Sequence[str] | str) -> tuple[str, ...]:
    try:
        return tuple(shlex.split(command) if isinstance(command, str) else map(str, command))
    except ValueError:
        raise SettingsError("has a quote that is not closed, or ends in a backslash", "command") from None
