"""Removes our own credentials from what a server says. A gateway may quote the request that it refuses."""

import base64
import re
from collections.abc import Collection, Iterator
from urllib.parse import quote, unquote, urlsplit

from jobtrail.inputs.redaction import HIDDEN

_SHORTEST = 4  # a shorter secret is in most sentences, and is hidden only with its `Bearer`
_PART = re.compile(r"[\w+/-][\w.+/-]{14,}[\w+/-]")  # long enough to be in a secret by no accident


def secrets_in(authorization: str) -> Iterator[str]:
    """The forms in which the value of an Authorization header may come back."""
    scheme, _, secret = authorization.partition(" ")
    forms = [secret]
    if scheme == "Basic":
        forms.append(base64.b64decode(secret).decode().partition(":")[2])
    for form in forms if len(secret) >= _SHORTEST else [authorization]:
        if len(form) >= _SHORTEST:
            yield from (form, quote(form, safe=""))


def secrets_of_proxy(url: str | None) -> Iterator[str]:
    if (parts := urlsplit(url or "")).password:
        yield from secrets_in(basic(unquote(parts.username or ""), unquote(parts.password)))


def basic(username: object, password: object) -> str:
    return "Basic " + base64.b64encode(f"{username}:{password}".encode()).decode()


def without(secrets: Collection[str], text: str) -> str:
    """A server may also quote a long token in part."""
    for secret in sorted(secrets, key=len, reverse=True):
        text = text.replace(secret, HIDDEN)
    return _PART.sub(lambda part: HIDDEN if any(part[0] in each for each in secrets) else part[0], text)
