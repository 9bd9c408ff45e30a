"""Credentials that a program hands out: exec plugins, and the older auth providers."""

import asyncio
import base64
import json
import logging
import os
import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from subprocess import DEVNULL, PIPE
from typing import Any

from jobtrail.aio import Wakeup, first, in_daemon_thread, stop
from jobtrail.inputs.redaction import hide
from jobtrail.kube.auth import echoes
from jobtrail.kube.auth.kubeconfig import Entry
from jobtrail.kube.auth.tls import read_pem
from jobtrail.kube.errors import NoCredentials
from jobtrail.model.errors import SettingsError
from jobtrail.model.sizes import LARGEST_PLUGIN_OUTPUT, too_large
from jobtrail.model.text import plain

log = logging.getLogger("jobtrail")

_TIME_TO_LOG_IN = 120
_RELAY_EVERY = 1.0  # seconds; a plugin that fails sooner is quoted in the error alone
_LAST_WORDS_WITHIN = 0.1  # seconds after it has ended, where a child of its own keeps stderr open
_MOST_RELAYED = 2**14  # bytes
_PLAIN_URL = re.compile(r"([\w-]+=)?https?://[^@?\s]+")  # no secret, and a login's address may start with it
_CLUSTER_INFO = ("server", "tls-server-name", "insecure-skip-tls-verify", "proxy-url", "disable-compression")
_SHORTEST_SECRET = 7  # shorter arguments are words such as `sso` and `login`, which its advice needs


class _Stderr:
    """What a plugin says while it runs. It may be a code that the user must enter before it can go on."""

    def __init__(self, name: str, values: Iterable[str]) -> None:
        self.data = bytearray()
        self.token = ""  # once it is known; a plugin that traces its commands says it here too
        self._name, self._relayed = name, 0
        self._secrets = [v for v in values if len(v) >= _SHORTEST_SECRET and not _PLAIN_URL.fullmatch(v)]

    async def keep_relaying(self) -> None:
        while True:
            size = len(self.data)
            await asyncio.sleep(_RELAY_EVERY)
            # A line that has stopped growing is a prompt. One that still grows may have half of a secret.
            self.relay(up_to=size if len(self.data) == size else self.data.rfind(b"\n") + 1)

    def relay(self, up_to: int) -> None:
        if self._relayed < min(up_to, _MOST_RELAYED):
            text = self._shown(self.data[self._relayed : up_to])[:_MOST_RELAYED]
            self._relayed = up_to
            for line in filter(str.strip, text.splitlines()):
                log.warning("the credential plugin %s says: %s", self._name, plain(line))

    @property
    def last_words(self) -> str:
        return self._shown(self.data.strip()[-_MOST_RELAYED:])[-300:]

    def _shown(self, data: bytearray) -> str:
        text = echoes.without(
            {*echoes.secrets_in(f"Bearer {self.token}")} if self.token else (), data.decode(errors="replace")
        )
        return hide(text, self._secrets)


class _Run(asyncio.SubprocessProtocol):
    """One run of a plugin. Its pipes need not close when it ends: it may leave an agent or a browser."""

    def __init__(self, name: str, stderr: _Stderr) -> None:
        self._name, self._stderr, self._stdout = name, stderr, bytearray()
        self._closed_pipes: set[int] = set()
        self._is_over = False
        self._changed = Wakeup()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if len(stream := self._stdout if fd == 1 else self._stderr.data) <= LARGEST_PLUGIN_OUTPUT:
            stream += data
        self._changed.set()

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        self._closed_pipes.add(fd)
        self._changed.set()

    def process_exited(self) -> None:
        self._changed.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self._is_over = True
        self._changed.set()

    async def answer(self, process: asyncio.SubprocessTransport) -> Entry | None:
        relay = asyncio.create_task(self._stderr.keep_relaying())
        try:
            await self._changed.until(lambda: self._has_answered(process.get_returncode()))
            await self._changed.until(lambda: self._is_over, _LAST_WORDS_WITHIN)
        finally:
            await stop([relay])
        return _user_entry(self._stdout)

    async def end(self, process: asyncio.SubprocessTransport) -> None:
        process.close()  # kills it if it still runs, and closes our ends of its pipes
        await self._changed.until(lambda: self._is_over)

    def _has_answered(self, code: int | None) -> bool:
        for label, data in (("stdout", self._stdout), ("stderr", self._stderr.data)):
            if len(data) > LARGEST_PLUGIN_OUTPUT:
                problem = f"{self._name} {too_large(LARGEST_PLUGIN_OUTPUT)}"
                raise NoCredentials(f"the {label} of the credential plugin {problem}; run it by hand")
        return code is not None and bool(code or 1 in self._closed_pipes or _user_entry(self._stdout))


async def run_exec_plugin(cluster: Entry, plugin: Entry) -> Entry:
    """Return a `user` entry, with `expiry` if the plugin gives one."""
    command = str(plugin.get("command"))
    name = command.partition(" ")[0]  # arguments that were put here by mistake may hold a secret
    interactive = (
        plugin.get("interactiveMode") != "Never" and bool(sys.stdin) and os.isatty(0) and os.isatty(2)
    )
    try:
        variables = {str(each["name"]): str(each["value"]) for each in plugin.get("env") or ()}
    except (KeyError, TypeError):
        raise SettingsError("exec.env must be a list of names and values", "kubeconfig") from None
    try:
        arguments = [str(each) for each in plugin.get("args") or ()]
        request = await in_daemon_thread(_request, cluster, plugin, interactive)
        stderr = _Stderr(name, (*arguments, *variables.values()))
        process, run = await asyncio.get_running_loop().subprocess_exec(
            lambda: _Run(name, stderr),
            command,
            *arguments,
            env=os.environ | variables | {"KUBERNETES_EXEC_INFO": request},
            stdin=None if interactive else DEVNULL,
            stdout=PIPE,
            stderr=None if interactive else PIPE,
        )
    except SettingsError:
        raise
    except (KeyError, TypeError, ValueError):
        problem = "exec.args, exec.env or the cluster's extensions cannot be passed to a program; check them"
        raise SettingsError(problem, "kubeconfig") from None
    except OSError as error:
        hint = plugin.get("installHint") or "install it, or correct the kubeconfig"
        raise NoCredentials(
            f"the credential plugin {name} cannot be run ({error.strerror}); {hint}"
        ) from None
    try:
        user = await first(run.answer(process), timeout=_TIME_TO_LOG_IN)
    except TimeoutError:
        raise NoCredentials(f"the credential plugin {name} gave no answer; run it by hand") from None
    finally:
        await run.end(process)
    stderr.token = str((user and user["token"]) or "")
    if code := process.get_returncode():
        failure = f"failed with code {code} ({stderr.last_words})"
        raise NoCredentials(f"the credential plugin {name} {failure}; log in again")
    stderr.relay(up_to=len(stderr.data))
    if not user:
        raise NoCredentials(f"the credential plugin {name} printed no ExecCredential; run it by hand")
    return user


def _request(cluster: Entry, plugin: Entry, interactive: bool) -> str:
    spec = {"interactive": interactive} | (
        {"cluster": _cluster_info(cluster)} if plugin.get("provideClusterInfo") else {}
    )
    return json.dumps({"apiVersion": plugin.get("apiVersion"), "kind": "ExecCredential", "spec": spec})


def _cluster_info(cluster: Entry) -> Entry:
    extensions = {each["name"]: each.get("extension") for each in cluster.get("extensions") or ()}
    info = {key: cluster[key] for key in _CLUSTER_INFO if cluster.get(key)}
    if authority := read_pem(cluster, "certificate-authority"):
        info["certificate-authority-data"] = base64.b64encode(authority).decode()
    return info | {"config": extensions.get("client.authentication.k8s.io/exec")}


def _user_entry(output: bytearray) -> Entry | None:
    with suppress(ValueError, KeyError, TypeError, AttributeError, RecursionError):
        status = json.loads(output)["status"]
        user = {"token": status.get("token"), "expiry": status.get("expirationTimestamp")}
        if certificate := status.get("clientCertificateData"):
            user["client-certificate-data"] = base64.b64encode(certificate.encode())
            user["client-key-data"] = base64.b64encode(status["clientKeyData"].encode())
        if user["token"] or certificate:
            return user
    return None


def ask_auth_provider(cluster: Entry, user: Entry) -> str:
    """The token of a provider other than `oidc`. This blocks, and writes a refreshed one into `user`."""
    from kubernetes import client, config  # slow to import, and needed for nothing else

    document: dict[str, Any] = {
        "current-context": "it",
        "contexts": [{"name": "it", "context": {"cluster": "it", "user": "it"}}],
        "clusters": [{"name": "it", "cluster": {"server": cluster["server"]}}],
        "users": [{"name": "it", "user": {"auth-provider": user["auth-provider"]}}],
    }
    configuration = client.Configuration()
    try:
        config.load_kube_config_from_dict(document, client_configuration=configuration, persist_config=False)
        return str(configuration.auth_settings()["BearerToken"]["value"]).removeprefix("Bearer ")
    except Exception as error:  # the package lets through whatever its OAuth libraries raise
        raise NoCredentials(
            f"the auth provider gave no token ({type(error).__name__}); log in again"
        ) from None
