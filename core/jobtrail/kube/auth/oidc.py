"""The `oidc` auth provider: an ID token, and a refresh token that buys the next. This blocks.

Many issuers accept a refresh token only once, and hand out a new one with each ID token. Whoever spends it
must store the new one, or the user's next command is locked out. So refreshing takes a lock, reads the
kubeconfig again in case another process has just refreshed, and writes the result back.
"""

import base64
import json
import logging
import math
import ssl
import threading
import time
from contextlib import nullcontext, suppress
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote_plus, urlencode
from urllib.request import HTTPRedirectHandler, HTTPSHandler, ProxyHandler, Request, build_opener

from jobtrail.kube.auth import token_store
from jobtrail.kube.auth.kubeconfig import Entry, UserSource, is_http_url
from jobtrail.kube.auth.proxy import proxy_url
from jobtrail.kube.auth.tls import tls_context
from jobtrail.kube.errors import ApiError, NoCredentials, Untrusted
from jobtrail.model.errors import SettingsError
from jobtrail.model.sizes import LARGEST_TOKEN

log = logging.getLogger("jobtrail")

REFRESH_BEFORE = 10  # seconds before the ID token expires, as in kubectl
_ANSWER_WITHIN = 20

_refreshing = threading.Lock()
_unstored: dict[str, Entry] = {}  # tokens that no file could take, by the refresh token that the file has


class _SafeRedirects(HTTPRedirectHandler):
    """The discovery document says where the refresh token goes, so it too must come over TLS."""

    def redirect_request(self, req: Request, *args: Any) -> Request | None:
        if req.data or not _is_https(args[-1]):
            args[0].close()
            raise NoCredentials(
                "the OIDC issuer redirects a refresh token, or to an address that is not https; "
                "check idp-issuer-url"
            )
        return super().redirect_request(req, *args)


def id_token(config: Entry, source: UserSource | None) -> str:
    """`config` is the provider's, and `source` is where it was read, if that was a file."""
    if _is_fresh(config):
        return str(config["id-token"])
    with _refreshing, token_store.locked(source) if source else nullcontext():
        stored = token_store.read(source, config) if source else config
        spent = str(stored.get("refresh-token"))
        current = stored | _unstored.get(spent, {})
        if not _is_fresh(current):
            current |= (tokens := _refreshed(current))
            if not (source and token_store.write(source, tokens)):
                if spent not in _unstored and tokens["refresh-token"] != spent:
                    log.warning(
                        "the OIDC issuer has replaced the refresh token, and the new one could not be stored "
                        "in the kubeconfig; the next run may have to log in again"
                    )
                _unstored[spent] = tokens
        return str(current["id-token"])


def expiry(token: str) -> float:
    """Infinite for a token that does not say. The server is then the judge of it."""
    with suppress(ValueError, LookupError, TypeError):
        return float(json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))["exp"])
    return math.inf


def _is_fresh(config: Entry) -> bool:
    return bool(token := config.get("id-token")) and expiry(str(token)) - REFRESH_BEFORE > time.time()


def _refreshed(config: Entry) -> Entry:
    for key in ("refresh-token", "idp-issuer-url", "client-id"):
        if not config.get(key):
            raise NoCredentials(f"the OIDC login has no valid id-token, and no {key}; log in again")
    issuer = str(config["idp-issuer-url"]).rstrip("/")
    try:
        endpoint = _ask(config, f"{issuer}/.well-known/openid-configuration")["token_endpoint"]
        answer = _exchange(config, str(endpoint))
        return {
            "id-token": str(answer["id_token"]),
            "refresh-token": str(answer.get("refresh_token") or config["refresh-token"]),
        }
    except HTTPError as error:
        if ApiError("", error.code).transient:
            raise ApiError(f"the OIDC issuer answered {error.code}") from None
        raise NoCredentials(
            f"the OIDC issuer gave no new token (status {error.code}); log in again"
        ) from None
    except (OSError, HTTPException) as error:
        if isinstance(getattr(error, "reason", None), ssl.SSLCertVerificationError):
            problem = "the OIDC issuer's certificate is not trusted; give its CA as idp-certificate-authority"
            raise Untrusted(problem) from None
        raise ApiError("the OIDC issuer cannot be reached") from None
    except (KeyError, TypeError, json.JSONDecodeError, UnicodeError):
        raise NoCredentials("the OIDC issuer's answer has no ID token; log in again") from None


def _exchange(config: Entry, endpoint: str) -> Any:
    """An issuer takes the client's name either in a header or in the form, and does not say which."""
    form = {"grant_type": "refresh_token", "refresh_token": config["refresh-token"]}
    client = {"client_id": str(config["client-id"]), "client_secret": str(config.get("client-secret") or "")}
    try:
        return _ask(config, endpoint, form, login=":".join(map(quote_plus, client.values())))
    except HTTPError as error:
        if error.code not in (400, 401, 403):
            raise
    return _ask(config, endpoint, form | {key: value for key, value in client.items() if value})


def _is_https(url: str) -> bool:
    return is_http_url(url) and url.lower().startswith("https://")


def _ask(config: Entry, url: str, form: Entry | None = None, login: str = "") -> Any:
    if not _is_https(url):
        raise SettingsError("the OIDC issuer and its token endpoint must be https URLs", "kubeconfig")
    request = Request(url, urlencode(form).encode() if form else None, {"User-Agent": "jobtrail"})
    if login:
        request.add_unredirected_header("Authorization", f"Basic {base64.b64encode(login.encode()).decode()}")
    trust = {key: config.get(f"idp-{key}") for key in ("certificate-authority", "certificate-authority-data")}
    proxy = proxy_url({"server": url})
    opener = build_opener(
        ProxyHandler({request.type: proxy} if proxy else {}),
        HTTPSHandler(context=tls_context(trust, {})),
        _SafeRedirects,
    )
    try:
        with opener.open(request, timeout=_ANSWER_WITHIN) as answer:
            return json.loads(answer.read(LARGEST_TOKEN))
    except HTTPError as error:
        error.close()
        raise
