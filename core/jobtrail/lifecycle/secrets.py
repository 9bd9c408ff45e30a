"""Finds out what to mask, for a process that has not seen the submission: no saved checkpoint has that."""

from __future__ import annotations

import re
from base64 import b64decode
from contextlib import suppress
from typing import TYPE_CHECKING

from jobtrail.kube.api import understood
from jobtrail.kube.errors import ApiError
from jobtrail.model.submission import ENV_SECRET_PREFIX, SECRETS_ANNOTATION
from jobtrail.report import notices

if TYPE_CHECKING:
    from jobtrail.lifecycle.run import Run

_NAME = re.compile(ENV_SECRET_PREFIX + "[0-9a-f]{16}")


async def learn(run: Run) -> None:
    """Before any line is read. An outage is waited out, since going on would show the values."""
    name = next(filter(_NAME.fullmatch, run.workload.annotations.get(SECRETS_ANNOTATION, "").split(",")), "")
    if not name or run.progress.mask.was_told:
        return

    async def read() -> list[str]:
        try:
            secret = await run.api.client.call(
                "GET", f"/api/v1/namespaces/{run.api.namespace}/secrets/{name}"
            )
        except ApiError as error:
            # A wait that has submitted nothing needs no right to Secrets, so it does not ask twice.
            if error.not_found or (error.status == 403 and not run.target.submitted):
                return []
            raise
        with understood():
            return [
                b64decode(each).decode(errors="surrogateescape") for each in secret.get("data", {}).values()
            ]

    values = []
    with suppress(ApiError):
        values = await run.ask(read, handles_denial=True)
    run.progress.mask.add(values)
    if not values:
        run.outbox.notice_once("not masked", notices.cannot_mask(name))
