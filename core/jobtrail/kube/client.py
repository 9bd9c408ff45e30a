"""One try at one request. Every failure leaves here as an ApiError."""

import asyncio
import json
import logging
import os
import re
import ssl
import time
import weakref
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, MutableSet
from contextlib import asynccontextmanager, contextmanager, suppress
from email.utils import parsedate_to_datetime
from functools import partial
from typing import Any, NamedTuple, cast

import aiohttp
from aiohttp.client_proto import ResponseHandler

from jobtrail.aio import RateLimiter, first
from jobtrail.kube.auth.credentials import Credentials, RequestAuth
from jobtrail.kube.auth.kubeconfig import Profile
from jobtrail.kube.auth.proxy import proxy_url
from jobtrail.kube.errors import ApiError, Misrouted, Untrusted
from jobtrail.kube.slicing import parse_in_slices
from jobtrail.model.connection import Connection

log = logging.getLogger("jobtrail")

_ANSWER_WITHIN = 20
_KEEP_ALIVE = 2  # long enough for a burst of requests, too short to go dead unnoticed
_BURST, _BURST_EVERY = 4, 0.0125  # requests, seconds
_BROKEN = (aiohttp.ClientError, aiohttp.http.HttpProcessingError)

_WARNING = re.compile(r'299 \S+ "((?:\\.|[^"\\])*)"')

Params = Mapping[str, str]
OnWarning = Callable[[str], None]


class _Body(NamedTuple):
    value: object
    content_type: str


class _Protocol(ResponseHandler):
    """Notes its socket as the handshake ends. aiohttp hands a connection over two turns of the loop later.

    For a cancel in between, asyncio says a polite TLS goodbye, and keeps the socket until the peer answers.
    """

    def __init__(self, loop: asyncio.AbstractEventLoop, transports: MutableSet[asyncio.Transport]) -> None:
        super().__init__(loop)
        self._transports = transports

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transports.add(cast(asyncio.Transport, transport))
        super().connection_made(transport)


class _Connector(aiohttp.TCPConnector):
    """Remembers its sockets: a polite TLS goodbye to a frozen peer would outlive the wait."""

    def __init__(self) -> None:
        super().__init__(limit=0, keepalive_timeout=_KEEP_ALIVE)
        self.transports: weakref.WeakSet[asyncio.Transport] = weakref.WeakSet()
        self._factory: Any = partial(_Protocol, asyncio.get_running_loop(), self.transports)
        parse_in_slices(self)


class Client:
    def __init__(self, connection: Connection, profile: Profile) -> None:
        self.server: str = profile.cluster["server"]
        self.credentials = Credentials(connection, profile)
        self._trust_hint = connection.trust_hint
        self._proxy = proxy_url(profile.cluster)
        self._tls_name = profile.cluster.get("tls-server-name")
        self._clock_offset = 0.0
        self._requests = RateLimiter(_BURST, every=_BURST_EVERY)
        self._connector = _Connector()
        self._session = aiohttp.ClientSession(connector=self._connector, headers={"User-Agent": "jobtrail"})

    async def close(self) -> None:
        for transport in list(self._connector.transports):
            _abort(transport)
        await self._session.close()
        await asyncio.sleep(0)  # the loop closes an aborted socket on its next turn

    def cluster_time(self) -> float:
        """Now, by the API server's clock, to within a second."""
        return time.time() + self._clock_offset

    async def call(
        self,
        method: str,
        path: str,
        params: Params | None = None,
        body: object = None,
        *,
        content_type: str | None = None,
        on_warning: OnWarning | None = None,
    ) -> Any:
        usual_type = "application/merge-patch+json" if method == "PATCH" else "application/json"
        sent = None if body is None else _Body(body, content_type or usual_type)
        async with self.open(method, path, params, sent) as response:
            data = await response.read()
        if on_warning:
            for text in _WARNING.findall(", ".join(response.headers.getall("Warning", ()))):
                on_warning(self.credentials.hide(re.sub(r"\\(.)", r"\1", text)))
        try:
            return json.loads(data)
        except ValueError:
            raise ApiError(f"{self.server} does not answer as a Kubernetes API server does") from None

    @asynccontextmanager
    async def open(
        self,
        method: str,
        path: str,
        params: Params | None = None,
        body: _Body | None = None,
        idle: float | None = _ANSWER_WITHIN,
    ) -> AsyncIterator[aiohttp.ClientResponse]:
        """Yield a successful response. A read fails after `idle` seconds of silence."""
        with self._as_api_error(*_BROKEN, OSError, asyncio.TimeoutError):
            response = await self._successful_response(method, path, params, body, idle)
        try:
            # Only aiohttp's own errors: an OSError in the caller's block, such as a full disk, is not ours.
            with self._as_api_error(*_BROKEN):
                yield response
        except ApiError as error:  # a watch brings the server's errors in its body
            error.args = (self.credentials.hide(str(error)),)
            raise
        finally:
            _close(response)

    async def _successful_response(
        self, method: str, path: str, params: Params | None, body: _Body | None, idle: float | None
    ) -> aiohttp.ClientResponse:
        """After a 401, the credentials are renewed. If they have changed, the request is sent once more."""
        auth, is_second_try = await self.credentials.get(), False
        while True:
            await self._requests.enter()
            response = await first(self._send(auth, method, path, params, body, idle), timeout=_ANSWER_WITHIN)
            log.debug("%s %s: %s", method, response.url.path_qs, response.status)
            self._set_clock(response)
            if response.status < 300:
                return response
            try:
                error = await first(self._refusal(response), timeout=_ANSWER_WITHIN)
            finally:
                _close(response)
            if response.status != 401 or is_second_try:
                raise error
            refused, auth, is_second_try = auth, await self.credentials.get(refused=auth), True
            if auth.has_the_token_of(refused):
                raise error

    @contextmanager
    def _as_api_error(self, *types: type[Exception]) -> Iterator[None]:
        try:
            yield
        except types as error:
            _drop_tracebacks(error)
            raise self._failure(error) from None

    async def _send(
        self,
        auth: RequestAuth,
        method: str,
        path: str,
        params: Params | None,
        body: _Body | None,
        idle: float | None,
    ) -> aiohttp.ClientResponse:
        return await self._session.request(
            method,
            self.server + path,
            params=params,
            data=None if body is None else _encoded(body.value),
            headers=[*auth.headers, *([] if body is None else [("Content-Type", body.content_type)])],
            ssl=auth.tls,
            server_hostname=self._tls_name if self.server.startswith("https") else None,
            proxy=self._proxy,
            allow_redirects=False,
            timeout=aiohttp.ClientTimeout(sock_read=idle),
        )

    def _set_clock(self, response: aiohttp.ClientResponse) -> None:
        with suppress(KeyError, ValueError):
            offset = parsedate_to_datetime(response.headers["Date"]).timestamp() + 0.5 - time.time()
            self._clock_offset = offset if abs(offset) > 1 else 0

    async def _refusal(self, response: aiohttp.ClientResponse) -> ApiError:
        try:
            message = self.credentials.hide(str(json.loads(await response.read())["message"]))
        except (ValueError, KeyError, TypeError):
            message = (
                f"{self.server} answered {response.status} {self.credentials.hide(str(response.reason))}"
            )
            if response.status == 404:
                return Misrouted(message, 404)
        if response.status in (401, 403) and self.credentials.are_withheld:
            message += f" (no credentials go to {self.server}, as anyone could read them; use https)"
        elif response.status == 401:
            message = f"{self.server} does not accept the credentials; log in again, or renew the token"
        pause = response.headers.get("Retry-After", "")
        return ApiError(message, response.status, int(pause) if pause.isdecimal() else 0)

    def _failure(self, error: Exception) -> ApiError:
        """aiohttp's own texts can quote a proxy's password, so none is passed on."""
        if isinstance(error, aiohttp.ClientConnectorCertificateError):
            why = getattr(error.certificate_error, "verify_message", "it cannot be verified")
            return Untrusted(f"the certificate of {self.server} is not trusted ({why}); {self._trust_hint}")
        cause = error.os_error if isinstance(error, aiohttp.ClientConnectorError) else error
        if isinstance(error, aiohttp.ClientHttpProxyError):
            why = f"the proxy answered {error.status}"
        elif isinstance(cause, TimeoutError | asyncio.TimeoutError):
            why = "it went silent"
        elif isinstance(cause, ssl.SSLError):
            why = f"TLS failed with {getattr(cause, 'reason', None) or 'an error'}"
        elif isinstance(cause, OSError) and cause.errno:
            why = (os.strerror(cause.errno) if cause.errno > 0 else str(cause.strerror)).lower()
        else:
            why = "the connection broke"
        failure = ApiError(f"{self.server}{' or its proxy' if self._proxy else ''} cannot be reached ({why})")
        log.debug("%s", failure)
        return failure


def _drop_tracebacks(error: BaseException | None) -> None:
    """They form cycles that would keep each failed connection's 256 KiB until a full collection."""
    while error and error.__traceback__:
        error.__traceback__, error = None, error.__cause__ or error.__context__


def _close(response: aiohttp.ClientResponse) -> None:
    if response.connection:  # still open, so not read to its end
        _abort(response.connection.transport)
    response.close()


def _abort(transport: asyncio.Transport | None) -> None:
    with suppress(AttributeError):  # a TLS transport that is closed already has let go of its protocol
        transport.abort()  # type: ignore[union-attr]


def _encoded(value: object) -> bytes:
    """JSON that is also YAML, as which the server reads an apply.

    That refuses an emoji as a pair of escapes, and refuses or changes a few other characters without one.
    """
    needs_escape = r"[\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff]"
    text = json.dumps(value, ensure_ascii=False)
    return re.sub(needs_escape, lambda found: f"\\u{ord(found[0]):04x}", text).encode()
