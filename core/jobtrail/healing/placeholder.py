"""Takes up a heal that release 0.2.0 left in mid-course.

That release deleted the old workload, and gave its name to the successor. In between, a *placeholder* that
can never run held the run's body and heals. It has the run's label, so the clean-up finds and deletes it.
"""

from hashlib import sha256

from jobtrail.kube.api import Api
from jobtrail.model.record import follows
from jobtrail.model.snapshot import Workload


async def find_after(api: Api, gone: Workload) -> Workload | None:
    """One try. The placeholder is read first: it was deleted only after the successor had been made."""
    name = f"{gone.name[:30].rstrip('-.')}-heal-{sha256(gone.name.encode()).hexdigest()[:8]}"
    placeholder = await api.workload(gone.kind, name)
    namesake = await api.workload(gone.kind, gone.name)
    return next((each for each in (namesake, placeholder) if each and follows(each, gone.uid)), None)
