"""Stands in for aiohttp's session, and does to requests and streams what the scenario's faults say."""

import json
import math
from dataclasses import dataclass
from types import SimpleNamespace
from urllib.parse import urlsplit

import aiohttp
from multidict import CIMultiDict

from tests.simulation.cluster.server import parse_path, status_body

_MESSAGES = {
    401: "Unauthorized",
    409: 'Operation cannot be fulfilled on resourcequotas "all": the object has been modified',
    410: "too old resource version",
    429: "too many requests",
    500: "Internal error occurred: etcdserver: leader changed",
}
# These have a meaning only for some requests.
_ONLY_FOR = {409: ("create", "dry-run"), 410: ("watch",)}


@dataclass(frozen=True)
class Fault:
    """It begins at a given request, and lasts some seconds. With none, it strikes that request alone."""

    requests: str  # a verb such as `create` or `log`, a plural such as `pods`, `status`, or `any`
    first: int  # which of those requests, counted from 0
    effect: object  # an HTTP status, or: lost, answer-lost, unanswered, slow, answer-slow, link-down
    seconds: float = 0.0
    delay: float = 0.0  # of a slow one


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    params: dict
    body: object

    @property
    def plural(self):
        return parse_path(self.path)[0]

    @property
    def name(self):
        return parse_path(self.path)[1]

    @property
    def verb(self):
        if "dryRun" in self.params:
            return "dry-run"
        if self.method == "POST":
            return "create"
        if self.path.endswith("/log"):
            return "log"
        if self.method == "GET" and not self.name:
            return "watch" if "watch" in self.params else "list"
        return self.method.lower()


class Network:
    def __init__(self, loop, faults, chance, on_request, serve):
        """`on_request(process)` is told as each request leaves, lands and is answered."""
        self.has_struck = False
        self.troubled_for = 0.0  # an upper bound
        self.longest_unread = 0.0  # seconds for which what had arrived of a log was left in its socket
        self._loop, self._chance, self._on_request, self._serve = loop, chance, on_request, serve
        self._seen = dict.fromkeys(faults, 0)
        self._until = {}
        self._down_until = -math.inf
        self._responses = {}

    def disturb_streams(self, how):
        for response in list(self._responses):
            getattr(response.content, how)()

    async def send(self, process, request, idle):
        verb = request.verb
        fault = self._fault_for(verb, request.plural, request.path.endswith("/status"))
        effect = "lost" if self._loop.time() < self._down_until else fault and fault.effect
        self._on_request(process)
        there, back = self._chance.uniform(0.001, 0.03), self._chance.uniform(0.001, 0.03)
        there += fault.delay if effect == "slow" else 0
        back += fault.delay if effect == "answer-slow" else 0
        self.has_struck |= bool(effect)
        answer = self._loop.create_future()
        # A request lands whether or not its sender still waits. One that was held up is dropped with it.
        self._loop.call_later(there, self._land, process, request, effect, fault, answer, back)
        response = Response(self._loop, self._responses, *await answer, idle)
        if verb == "log":
            response.content.on_read = self._note_unread
        else:
            response.content.heard = process.heard
        return response

    def _note_unread(self, seconds):
        self.longest_unread = max(self.longest_unread, seconds)

    def _land(self, process, request, effect, fault, answer, back):
        if effect == "slow" and answer.cancelled() and fault.delay > 2:
            return
        status = body = None
        if isinstance(effect, int):
            resource = "pods/log" if request.verb == "log" else request.plural
            verb = {"log": "get", "dry-run": "create"}.get(request.verb, request.verb)
            if request.path.endswith("/status"):
                verb, resource = "patch", "jobs/status"
            if effect in (401, 403):
                process.denied.add((verb, resource))
            status, body = effect, status_body(_MESSAGES.get(effect, f'cannot {verb} resource "{resource}"'))
        elif effect != "lost":
            self._loop.catch_up()
            status, body = self._serve(process, request)
        if effect == "link-down":
            self._down_until = self._loop.time() + fault.seconds
            self.disturb_streams("cut")
        self._on_request(process)
        if body and effect in ("answer-lost", "link-down", "unanswered"):
            body.close()
            body = None
        if effect != "unanswered":
            self._loop.call_later(back, self._answer, process, answer, status, body)

    def _answer(self, process, answer, status, body):
        if answer.cancelled():
            if body:
                body.close()
        elif body:
            answer.set_result((status, body))
            self._on_request(process)
        else:
            answer.set_exception(aiohttp.ServerDisconnectedError())

    def _fault_for(self, verb, plural, is_status):
        now, found = self._loop.time(), None
        for fault, seen in self._seen.items():
            selected = fault.requests in ("any", verb) or (fault.requests == plural and verb != "log")
            selected |= is_status and fault.requests == "status"
            if selected and verb in _ONLY_FOR.get(fault.effect, (verb,)):
                self._seen[fault] += 1
                if seen == fault.first:
                    self._until[fault] = now + (0 if fault.effect == "link-down" else fault.seconds)
                    self.troubled_for += fault.seconds + fault.delay + 20 * (fault.effect == "unanswered")
                if seen == fault.first or now < self._until.get(fault, -1):
                    found = found or fault
        return found


class Session:
    """The part of aiohttp.ClientSession that jobtrail uses. The URL's host names the process."""

    def __init__(self, network, processes, connector, **_):
        self._network, self._processes, self._connector = network, processes, connector

    async def request(self, method, url, *, params, data, timeout, **_):
        url = urlsplit(url)
        process = self._processes[int(url.hostname.removeprefix("process-"))]
        if process.killed:
            raise aiohttp.ServerDisconnectedError
        process.requests += 1
        request = Request(method, url.path, dict(params or {}), data and json.loads(data))
        return await self._network.send(process, request, timeout.sock_read)

    async def close(self):
        await self._connector.close()


class Response:
    reason = ""
    connection = None
    url = SimpleNamespace(path_qs="")

    def __init__(self, loop, open_responses, status, body, idle):
        self.status, self.headers = status, CIMultiDict({"Retry-After": "1"} if status == 429 else {})
        self.content = _Content(loop, body, idle)
        self._body, self._open = body, open_responses
        open_responses[self] = None

    async def read(self):
        return b"".join([chunk async for chunk in self.content.iter_any()])

    def close(self):
        self._body.close()
        self._open.pop(self, None)


class _Content:
    def __init__(self, loop, body, idle):
        self._loop, self._body, self._idle = loop, body, idle
        self._broken, self._waiter = False, None
        self._arrived_at, self._is_being_read = None, False
        self.on_read, self.heard = lambda seconds: None, []
        body.on_change = self._changed

    def cut(self):
        if not self._body.ended:
            self._broken = True
            self.freeze()
            self._wake()

    def freeze(self):
        """Nothing more comes, not even the end."""
        self._body.close()
        self._body.end = lambda: None

    def end_early(self):
        """What the API server sends when it loses the kubelet: a response that looks complete."""
        self._body.end()

    def is_eof(self):
        return self._body.ended

    async def read(self, most):
        body, self._is_being_read = self._body, True
        while not body.data and not body.ended:
            if self._broken:
                raise aiohttp.ClientPayloadError("cut")
            await self._wait()
        chunk, body.data = bytes(body.data[:most]), body.data[most:]
        self.heard.append(chunk)
        if self._arrived_at is not None:
            self.on_read(self._loop.time() - self._arrived_at)
            self._arrived_at = None
        return chunk

    async def iter_any(self):
        while chunk := await self.read(2**20):
            yield chunk

    async def _wait(self):
        self._waiter = self._loop.create_future()
        timer = self._idle and self._loop.call_later(self._idle, self._wake, aiohttp.SocketTimeoutError())
        try:
            await self._waiter
        finally:
            if timer:
                timer.cancel()

    def _changed(self):
        if self._is_being_read and self._arrived_at is None:
            self._arrived_at = self._loop.time()
        self._wake()

    def _wake(self, error=None):
        if self._waiter and not self._waiter.done():
            if error:
                self._waiter.set_exception(error)
            else:
                self._waiter.set_result(None)
