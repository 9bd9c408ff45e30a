"""Names are checked here before they go into a URL or a selector."""

import re

from jobtrail.model.errors import SettingsError

_LABEL = r"[a-z0-9](?:[-a-z0-9]*[a-z0-9])?"


def valid_name(name: str) -> str:
    return _checked(name, "name", rf"{_LABEL}(?:\.{_LABEL})*", 253, "lower-case letters, digits, '-' and '.'")


def valid_namespace(namespace: str) -> str:
    return _checked(namespace, "namespace", _LABEL, 63, "lower-case letters, digits and '-'")


def _checked(text: str, option: str, pattern: str, longest: int, alphabet: str) -> str:
    text = str(text).strip()
    if not text:
        raise SettingsError("must not be empty", option)
    if len(text) > longest or not re.fullmatch(pattern, text):
        problem = f"{text[:80]!r} is not a valid {option}: use up to {longest} {alphabet}"
        raise SettingsError(f"{problem}, with a letter or digit at each end", option)
    return text


def cron_job_in(target: str) -> str:
    """The name in `cronjob/NAME`. Blank for any other target."""
    kind, slash, name = target.strip().partition("/")
    is_cron_job = kind.lower().removesuffix(".batch") in ("cronjob", "cronjobs", "cj")
    return valid_name(name) if slash and is_cron_job else ""
