"""Keeps a success from expiring while the rest of its run goes on, since a retry must still find it."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import NoReturn

from jobtrail.kube.errors import ApiError
from jobtrail.kube.retry import persist
from jobtrail.lifecycle.expiry import expiry_of
from jobtrail.lifecycle.gate import HeldBack
from jobtrail.lifecycle.run import Run
from jobtrail.model.options import default_ttl
from jobtrail.model.record import has_id

_LOOK_EVERY = 300  # seconds. Most looks need no request, and one that fails has many more tries.


async def hold_successes(runs: Sequence[Run]) -> NoReturn:
    while True:
        await asyncio.sleep(_LOOK_EVERY)
        for run in runs:
            if run.waits_for_the_others and run.target.submitted and has_id(run.workload):
                with suppress(ApiError):
                    await persist(partial(_renew, run), _LOOK_EVERY / 10)


async def _renew(run: Run) -> None:
    """One try. If the workload has changed since it was read, the next look starts from what it is now."""
    known, cluster_time = run.workload, run.api.client.cluster_time()
    expiry = expiry_of(known, default_ttl(run.options), cluster_time, has_unread=False, is_awaited=True)
    if expiry.changes and not known.gone:
        with suppress(HeldBack):  # then it does expire, and the ending must not call it kept
            await run.gate.prolong(known, expiry.changes)
        found = await run.api.workload(known.kind, known.name)
        run.workload = found if found and found.uid == known.uid else replace(known, gone=True)
