"""One look at a workload, and what is to be said of it."""

from jobtrail.decisions.diagnosis import Diagnoser
from jobtrail.decisions.explanation import explain_ending, explain_snapshot
from jobtrail.following.locate import Approach, NoContact
from jobtrail.following.observer import Observer
from jobtrail.following.outbox import Outbox
from jobtrail.following.request import Request
from jobtrail.kube.source import Source
from jobtrail.kube.tasks import Bell
from jobtrail.model.checkpoint import Checkpoint
from jobtrail.model.explanation import Explanation
from jobtrail.model.outcome import Ending


async def look(request: Request, source: Source) -> Explanation:
    checkpoint = Checkpoint(request.kind.name, request.name, request.namespace)
    try:
        found = await Approach(source.api, request, Outbox(checkpoint)).find()
    except NoContact as failure:
        found = failure.ending
    if isinstance(found, Ending):
        return explain_ending(found, checkpoint)
    checkpoint.uid = found.uid
    observer = Observer(source, found, checkpoint, Bell())
    try:
        snapshot = await observer.first_snapshot()
    finally:
        observer.close()
    return explain_snapshot(snapshot, checkpoint, request.options, Diagnoser(request.rules))
