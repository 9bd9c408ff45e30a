"""Has the server check a submission, and changes nothing."""

from collections.abc import Mapping
from typing import Any

from jobtrail.aio import first
from jobtrail.api.request import read_requests
from jobtrail.kube.session import shared_session
from jobtrail.lifecycle.locate import Locator, NoContact
from jobtrail.model.dry_run import DryRun
from jobtrail.model.outcome import WorkloadError
from jobtrail.model.state import Reported, Target
from jobtrail.model.submission import Submission
from jobtrail.output.outbox import Outbox
from jobtrail.report import endings, notices
from jobtrail.report.outcome import outcome_before_contact


async def check_once(submission: Submission, settings: Mapping[str, Any]) -> DryRun:
    requests = await read_requests(submission, [Target()], settings)
    request = requests.each[0]
    outbox, timeout = Outbox(Reported(), request.options), request.options.timeout
    for notice in notices.skipped_hooks(request.plan.skipped if request.plan else ()):
        outbox.notice(notice)
    async with shared_session(request.connection, request.profile, request.target.namespace) as session:
        ask = Locator(session.api, request, outbox).ask
        try:
            objects = await first(
                requests.preparation().check(session.api.client, ask, outbox), timeout=timeout
            )
        except NoContact as failure:
            ending = failure.ending
        except TimeoutError:
            ending = endings.overdue(timeout or 0, *outbox.activity)
        else:
            return DryRun(tuple(objects), outbox.export().undelivered)
    raise WorkloadError(outcome_before_contact(ending, request.target))
