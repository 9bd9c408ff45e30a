"""Keeps credentials fresh, without ever blocking the event loop."""

import asyncio
import logging
import math
import re
import ssl
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from jobtrail.aio import in_daemon_thread
from jobtrail.inputs.files import read_file
from jobtrail.kube.auth import echoes
from jobtrail.kube.auth.kubeconfig import Entry, Profile, impersonation_of, resolve_again
from jobtrail.kube.auth.plugins import ask_auth_provider, run_exec_plugin
from jobtrail.kube.auth.proxy import proxy_url
from jobtrail.kube.auth.tls import tls_context
from jobtrail.kube.errors import ApiError, NoCredentials
from jobtrail.model.connection import Connection
from jobtrail.model.errors import SettingsError
from jobtrail.model.sizes import LARGEST_TOKEN
from jobtrail.model.timestamps import epoch

log = logging.getLogger("jobtrail")

_REREAD_EVERY = 60  # a token's or a certificate's file is replaced long before it expires
_RENEW_AT = 0.8  # of a token's life
_WIN_OVER_EXEC = ("token", "tokenFile", "username", "client-certificate", "client-certificate-data")


@dataclass(frozen=True)
class RequestAuth:
    """What a request needs to be let in."""

    headers: list[tuple[str, str]] = field(repr=False)
    tls: ssl.SSLContext
    renew_at: float
    expires_at: float

    def has_the_token_of(self, other: "RequestAuth") -> bool:
        """Certificates cannot be compared, once they are loaded."""
        return "Authorization" in dict(self.headers) and self.headers == other.headers


class _Token(NamedTuple):
    text: object
    renew_at: float = math.inf
    expires_at: float = math.inf


class Credentials:
    def __init__(self, connection: Connection, profile: Profile) -> None:
        self._connection, self._profile = connection, profile
        self._auth: RequestAuth | None = None
        self._lock = asyncio.Lock()
        self._secrets = set(echoes.secrets_of_proxy(proxy_url(profile.cluster)))
        has_some = bool(connection.get_token) or profile.user != impersonation_of(profile.user)
        self.are_withheld = has_some and not profile.cluster["server"].startswith("https://")

    def hide(self, text: str) -> str:
        """`text` without any credential that has been sent."""
        return echoes.without(self._secrets, text)

    async def get(self, refused: RequestAuth | None = None) -> RequestAuth:
        """`refused` got a 401. Many requests may report the same one, and only the first has it renewed."""
        async with self._lock:
            if self._auth is None:
                self._auth = await self._issue()
            elif self._auth is refused or time.time() >= self._auth.renew_at:
                self._auth = await self._renew(self._auth, was_refused=self._auth is refused)
            return self._auth

    async def _renew(self, old: RequestAuth, *, was_refused: bool) -> RequestAuth:
        """A renewal that comes early may fail: the old credentials then serve until the next try."""
        try:
            if was_refused:
                await in_daemon_thread(self._reread_kubeconfig)
            return await self._issue(after_refusal=was_refused)
        except (ApiError, SettingsError) as error:
            if not was_refused and (left := old.expires_at - time.time()) > 0:
                log.debug("the credentials are kept, since renewing them failed: %s", error)
                return replace(old, renew_at=time.time() + min(_REREAD_EVERY, max(1, left / 2), left))
            if isinstance(error, SettingsError):  # it was good when the wait began, and may be again
                raise NoCredentials(str(error)) from None
            raise

    def _reread_kubeconfig(self) -> None:
        """Someone may have logged in again. Someone may also have switched to another cluster."""
        try:
            profile = resolve_again(self._connection, self._profile)
        except SettingsError as error:  # the plugin or token file that it named may still work
            log.debug("the kubeconfig is kept as it was, since reading it again failed: %s", error)
            return
        if profile.cluster["server"] == self._profile.cluster["server"]:
            self._profile = profile

    async def _issue(self, *, after_refusal: bool = False) -> RequestAuth:
        auth = await self._log_in(after_refusal)
        self._secrets.update(echoes.secrets_in(dict(auth.headers).get("Authorization", "")))
        return auth

    async def _log_in(self, after_refusal: bool) -> RequestAuth:
        profile, user = self._profile, self._profile.user
        if not profile.cluster["server"].startswith("https://"):  # as in kubectl, no plugin is even run
            return await in_daemon_thread(_build, profile, impersonation_of(user))
        if get_token := self._connection.get_token:
            token = await in_daemon_thread(_ask_host, get_token, after_refusal)
            auth = await in_daemon_thread(_build, profile, user | {"token": token} if token else user)
            return replace(auth, renew_at=min(auth.renew_at, time.time() + _REREAD_EVERY))
        if user.get("exec") and not any(map(user.get, _WIN_OVER_EXEC)):
            user = user | await run_exec_plugin(profile.cluster, user["exec"])
        return await in_daemon_thread(_build, profile, user)


def _ask_host(get_token: Callable[[bool], str | None], after_refusal: bool) -> str | None:
    try:
        return get_token(after_refusal)
    except Exception as error:  # its text may hold a credential
        raise NoCredentials(f"the host's login gave no token ({type(error).__name__})") from None


def _build(profile: Profile, user: Entry) -> RequestAuth:
    token = _token(profile, user)
    headers = {}
    if text := str(token.text or "").strip():
        if not re.fullmatch(r"[!-~]+", text):
            raise SettingsError("holds spaces or other characters that no token has", "token")
        headers["Authorization"] = f"Bearer {text}"
    elif user.get("username"):
        headers["Authorization"] = echoes.basic(user["username"], user.get("password", ""))
    reread_at = time.time() + _REREAD_EVERY if user.get("client-certificate") else math.inf
    pairs, tls = [*headers.items(), *_impersonation(user)], tls_context(profile.cluster, user)
    return RequestAuth(pairs, tls, min(token.renew_at, reread_at), token.expires_at)


def _token(profile: Profile, user: Entry) -> _Token:
    if user.get("tokenFile"):
        data = read_file(Path(user["tokenFile"]), "tokenFile", LARGEST_TOKEN, name_path=False)
        if not (text := data.decode("utf-8-sig", "replace").strip()):
            raise SettingsError("the file that it names is empty", "tokenFile")
        return _Token(text, time.time() + _REREAD_EVERY)
    if (provider := user.get("auth-provider")) and provider.get("name") == "oidc":
        from jobtrail.kube.auth import oidc  # rarely needed, and `urllib` is slow to import

        if not isinstance(config := provider.get("config"), dict):
            raise SettingsError("an auth-provider's config must be a mapping", "kubeconfig")
        text = oidc.id_token(config, profile.user_source)
        expiry = oidc.expiry(text)
        return _Token(text, max(time.time() + 1, expiry - oidc.REFRESH_BEFORE), expiry)
    if provider:
        return _Token(ask_auth_provider(profile.cluster, user), time.time() + _REREAD_EVERY)
    if ends := epoch(user.get("expiry")):
        return _Token(user.get("token"), time.time() + max(1, _RENEW_AT * (ends - time.time())), ends)
    return _Token(user.get("token"))


def _impersonation(user: Entry) -> list[tuple[str, str]]:
    named = [(header, user.get(key)) for key, header in (("as", "User"), ("as-uid", "Uid"))]
    named += [("Group", group) for group in user.get("as-groups") or ()]
    for key, values in (user.get("as-user-extra") or {}).items():
        listed = values if isinstance(values, list) else [values]
        named += [(f"Extra-{quote(str(key), safe='')}", value) for value in listed]
    if not all(str(value).isprintable() for _, value in named):
        problem = "as, as-uid, as-groups and as-user-extra may not hold line breaks or control characters"
        raise SettingsError(problem, "kubeconfig")
    return [(f"Impersonate-{header}", str(value)) for header, value in named if value]
