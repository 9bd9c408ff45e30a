"""The core's options, as the form gives them."""

from collections.abc import Callable
from typing import Any

from jobtrail import SettingsError
from jobtrail.hosts import OPTIONS
from jobtrail_rundeck.fields import STEPS
from jobtrail_rundeck.form import Form
from jobtrail_rundeck.variables import read_env


def read_options(mode: str, form: Form, warn: Callable[[str], None]) -> dict[str, Any]:
    [step] = (each for each in STEPS if each.mode == mode)
    options: dict[str, Any] = {name: form.document(name) for name in step.fields if name in OPTIONS}
    options["reconnect_timeout"] = options["reconnect_timeout"] or _retries_times_sleep(form)
    if "env" in options:
        options["env"] = read_env(form, warn)
    return options


def _retries_times_sleep(form: Form) -> str | None:
    """A `reconnect_timeout` from `retries` and `sleep`, which the step Kubernetes-Wait-Job has in its place.

    If only one of the two is given, the other has that step's default.
    """
    retries, sleep = form.text("retries"), form.text("sleep")
    if not (retries or sleep):
        return None
    if retries and not (retries.isdecimal() and len(retries) <= 12):
        raise SettingsError(f"{retries!r} is not a whole number of up to 12 digits", "retries")
    return f"{int(retries or 100) * form.duration('sleep', default=10):f}"
