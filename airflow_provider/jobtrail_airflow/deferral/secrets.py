"""Keeping a task's secrets masked in the log while it is deferred.

Airflow masks a secret only in the process that looked it up, such as the worker that rendered a Variable into
the manifest. The triggerer and the next worker do not know it, so the task takes its secrets along. They are
stored encrypted with the Fernet key, which is how Airflow keeps Connections in the same database.
"""

import json
import re
from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from functools import partial
from urllib.parse import urlsplit

from cryptography.fernet import Fernet, InvalidToken, MultiFernet

from jobtrail import SettingsError
from jobtrail_airflow.airflow_versions import conf, mask_secret
from jobtrail_airflow.private_names import masked_secrets, redactor, sensitive_settings


def encrypt_masked(except_for: Iterable[str]) -> str:
    """Encrypt the secrets that this process masks. Return "" if there are none, which needs no Fernet key.

    Those in Airflow's configuration are left out, since every process masks them.

    :param except_for: more secrets that the other processes will learn by themselves.
    """
    return encrypt(masked_secrets().difference(except_for, _configured_secrets()))


def encrypt(secrets: Collection[str]) -> str:
    return seal(json.dumps(list(secrets))) if secrets else ""


def decrypt(*encrypted: str) -> list[str]:
    return [secret for each in encrypted if each for secret in json.loads(unseal(each))]


def seal(text: str) -> str:
    return str(_fernet().encrypt(text.encode()).decode())


def unseal(sealed: str) -> str:
    try:
        return str(_fernet().decrypt(sealed.encode()).decode())
    except InvalidToken:
        raise SettingsError("differs from that of the worker that deferred", "[core] fernet_key") from None


def masker(*encrypted: str) -> Callable[[str], str]:
    """Return a function that masks these secrets in a text, and those that this process knows too.

    They are not added to Airflow's own masker, which in a triggerer would keep every task's secrets for ever.
    """
    secrets = sorted(decrypt(*encrypted), key=len, reverse=True)
    mask = partial(re.compile("|".join(map(re.escape, secrets))).sub, "***") if secrets else str
    redact = redactor()
    return lambda text: str(redact(mask(text)))


def restore(encrypted: str) -> None:
    """Have Airflow mask these secrets in the worker that resumes the task, which renders no manifest."""
    for secret in decrypt(encrypted):
        mask_secret(secret)


def _fernet() -> MultiFernet:
    if not (keys := conf.get("core", "fernet_key", fallback="")):
        raise SettingsError(
            "is not set, so a triggerer could not mask this task's secrets", "[core] fernet_key"
        )
    return MultiFernet([Fernet(key) for key in keys.split(",")])


def _configured_secrets() -> Iterable[str]:
    for section, key in sensitive_settings():
        if value := conf.get(section, key, fallback="", suppress_warnings=True):
            yield value
            with suppress(ValueError):
                yield urlsplit(value).password or ""
