"""An id for a step: the same in each retry of its execution, and shared with no other step.

Rundeck does not tell a script which step it is. So a step is known by where it runs and what it
submits, and steps that are alike in both are numbered in the order in which they start:

    VARDIR/jobtrail/DIGEST/EXECUTION.NUMBER     an empty file, created by the step that has that number
"""

import hashlib
import itertools
import re
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from jobtrail_rundeck.fields import JOB_FIELDS
from jobtrail_rundeck.files import digest_of_files, without_upload_paths
from jobtrail_rundeck.form import Form

# Two Rundecks that share a cluster count their executions separately, hence the server's URL.
_PLACE = ("job.serverUrl", "job.project", "job.id", "node.name")
_CONTENT = ("manifest", "manifest_file", "namespace", "config_file", "context", "url")
# These count only if given, so that a step without them keeps the id that it had.
_CONTENT_IF_GIVEN = ("image", "from", "command", "env", "cpu", "memory", "service_account", *JOB_FIELDS)
_FILES = ("script", "inputs")
_MOST_INITIAL_TEXTS = 256
KEPT_FOR = 30 * 86400


class Fingerprint(NamedTuple):
    """Of a text in which Rundeck may have expanded ${job.execid}. It is the same in any execution."""

    text: str
    execution: str
    before: tuple[str, ...] = ()
    after: tuple[str, ...] = ()

    @property
    def digest(self) -> str:
        return _digest(*self.before, *_around(self.execution, self.text), *self.after)

    def matches(self, digest: object, execution: str) -> bool:
        """Either execution's number may also be there by chance, as 512 is in `memory: 512Mi`."""
        texts = _initial_texts(self.text, self.execution, execution)
        return any(self._replace(text=each, execution=execution).digest == digest for each in texts)


class StepIdentity(NamedTuple):
    run_id: str
    execution: str
    step: Fingerprint  # of this step, in its job
    options: str  # a digest of the execution's options, less the secure ones and one that says to adopt
    work: Fingerprint  # of what it submits, files included, whatever its `step_id`
    folder: Path


def is_in_an_execution(form: Form) -> bool:
    """If not, the step was started by hand, and nothing will retry it."""
    return form.context("job.execid").isdecimal()


def identity_of(form: Form, warn: Callable[[str], None]) -> StepIdentity | None:
    """Without one, the step has an id that nothing shares. At worst a retry then starts a Job of its own."""
    try:
        return claim_identity(form) if is_in_an_execution(form) else None
    except OSError as error:
        warn(f"a retry will not find this step's Job, because the step could not be recorded: {error}")
        return None


def claim_identity(form: Form) -> StepIdentity:
    """Record this step, and say which it is.

    The recipe of the id must not change: a retry after an upgrade would not find its Job, and start a twin.
    """
    execution = form.context("job.execid")
    initial = form.context("job.retryInitialExecId")
    if initial in ("", "0"):
        initial = execution

    claims = Path(form.context("plugin.vardir") or tempfile.gettempdir(), "jobtrail")
    place, content = [*map(form.context, _PLACE)], _content(form)
    description = _without_uuid(form, form.text("step_id") or content)
    digests = [_digest(initial, *place, each) for each in _initial_texts(description, execution, initial)]
    digest = next((each for each in digests if (claims / each).exists()), digests[0])
    number = _claim_number(claims / digest, execution)
    _forget_old(claims)
    ignored = {"adopt", *form.group("secureOption")}
    options = (
        f"{name}={form.context(f'file.{name}.sha') or value}"  # a File option's value is new at each upload
        for name, value in form.group("option").items()
        if name not in ignored
    )
    return StepIdentity(
        run_id=f"rundeck-{initial}-{digest}-{number}",
        execution=execution,
        step=Fingerprint(description, execution, tuple(place), (str(number),)),
        options=_digest(*sorted(options)),
        work=Fingerprint(_without_uuid(form, content), execution, after=(digest_of_files(form),)),
        folder=claims,
    )


def _content(form: Form) -> str:
    """What tells this step from others."""
    optional = (
        name for name in _CONTENT_IF_GIVEN if form.text(name) and not (name == "env" and form.is_in_cluster)
    )
    parts = [
        *(form.text(name) or "" for name in _CONTENT),
        *(f"{name}={form.text(name)}" for name in optional),
        *(f"{name}={without_upload_paths(form, name)}" for name in _FILES if form.text(name)),
    ]
    return "\0".join(parts)


def _without_uuid(form: Form, text: str) -> str:
    """The execution's UUID differs in each retry."""
    return text.replace(form.context("job.executionUuid"), "")


def _initial_texts(text: str, execution: str, initial: str) -> Iterator[str]:
    """The texts that the initial execution may have had where this retry has `text`.

    Rundeck expands ${job.execid} before the step sees it. So in execution 42, a retry of 40, each "42" was
    either "40" at first, or a number that was always there. Yield the combinations.
    """
    *heads, tail = _around(execution, text)
    choices = itertools.product(dict.fromkeys((initial, execution)), repeat=len(heads))
    for ids in itertools.islice(choices, _MOST_INITIAL_TEXTS):
        yield "".join(head + each for head, each in zip(heads, ids, strict=True)) + tail


def _around(execution: str, text: str) -> list[str]:
    return re.split(rf"(?<![0-9]){re.escape(execution)}(?![0-9])", text)


def _digest(*parts: str) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:20]


def _claim_number(folder: Path, execution: str) -> int:
    """Take the lowest number that no like step of this execution has taken."""
    folder.mkdir(parents=True, exist_ok=True)
    number = 1
    while True:
        try:
            (folder / f"{execution}.{number}").touch(exist_ok=False)  # atomic, for parallel steps
        except FileExistsError:
            number += 1
        else:
            return number


def _forget_old(claims: Path) -> None:
    cutoff = time.time() - KEPT_FOR
    for folder in claims.iterdir():
        with suppress(OSError):  # another step may be removing it too
            if folder.stat().st_mtime < cutoff:
                shutil.rmtree(folder)
