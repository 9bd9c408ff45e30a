"""Resolves a connection to one cluster and one user, by kubectl's rules. This reads files, and blocks.

The `kubernetes` package is not used here: it takes longer to import than a short log takes to read,
lets the last file's context win, ignores `proxy-url`, and leaves keys in temporary files.
"""

import json
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from jobtrail.inputs.documents import KUBECONFIG, DocumentError, load_documents
from jobtrail.inputs.files import absolute, read_file, shown_path
from jobtrail.model.connection import Connection
from jobtrail.model.errors import SettingsError
from jobtrail.model.options import parse_flag
from jobtrail.model.sizes import LARGEST_KUBECONFIG, LARGEST_TOKEN

SERVICE_ACCOUNT = Path("/var/run/secrets/kubernetes.io/serviceaccount")
_PATH_KEYS = ("certificate-authority", "client-certificate", "client-key", "tokenFile")
_TEXT_KEYS = (
    *_PATH_KEYS,
    *("cluster", "user", "namespace", "server", "proxy-url", "tls-server-name", "token", "as", "as-uid"),
)
_SHAPES = {
    **dict.fromkeys(("exec", "auth-provider", "as-user-extra"), (dict, "a mapping")),
    "as-groups": (list, "a list"),
}
_IMPERSONATION = ("as", "as-uid", "as-groups", "as-user-extra")
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_OWN_API_SERVER = ("kubernetes.default", "kubernetes.default.svc", "kubernetes.default.svc.cluster.local")

Entry = dict[str, Any]


class UserSource(NamedTuple):
    """The file that has a `user` entry, and the entry's name."""

    path: Path
    name: str


class _Config(NamedTuple):
    document: Entry
    path: Path | None = None  # None if it was given as text


@dataclass(frozen=True)
class Profile:
    """A kubeconfig's `cluster` and `user` entries, with absolute paths."""

    cluster: Entry = field(repr=False)
    user: Entry = field(repr=False)
    namespace: str = "default"
    context: str | None = None
    user_source: UserSource | None = None

    @property
    def identity(self) -> str:
        return json.dumps([self.cluster, self.user], skipkeys=True, default=str)


def resolve(connection: Connection) -> Profile:
    found = _find(connection)
    _require_one_address(_named_servers(connection, found))
    return _overridden(found, connection)


def resolve_again(connection: Connection, earlier: Profile) -> Profile:
    """With the same context, whichever is the current one by now."""
    return _overridden(_find(replace(connection, context=earlier.context)), connection)


def require_one_cluster(sources: Mapping[str, Connection]) -> None:
    """For a host that has several places for a connection. The keys name them as its users know them."""
    if len(sources) > 1:
        _require_one_address({name: _server_of(name, each) for name, each in sources.items()})


def impersonation_of(user: Entry) -> Entry:
    return {key: user[key] for key in _IMPERSONATION if key in user}


def _server_of(name: str, connection: Connection) -> str | None:
    try:
        return str(resolve(connection).cluster["server"])
    except SettingsError as error:
        if connection == Connection(context=connection.context):
            return None  # a context that the default kubeconfig lacks names no cluster
        raise SettingsError(f"cannot tell which cluster {name} names: {error}") from None


def _named_servers(connection: Connection, found: Profile) -> dict[str, str | None]:
    """`server` may override a kubeconfig's current context, as in kubectl: nobody has named that one."""
    context = connection.context
    losers = {}
    if connection.in_cluster:
        winner = "in_cluster"
        if connection.kubeconfig_text:
            losers["kubeconfig_text"] = Connection(
                kubeconfig_text=connection.kubeconfig_text, context=context
            )
        elif context and not connection.kubeconfig:
            losers[f"the context {context!r}"] = Connection(context=context)
    elif connection.cluster:
        winner = f"the cluster {connection.cluster!r}"
    else:
        winner = f"the context {context!r}" if context else "kubeconfig_text"
    if connection.kubeconfig and (connection.in_cluster or connection.kubeconfig_text):
        losers["kubeconfig"] = Connection(kubeconfig=connection.kubeconfig, context=context)
    servers = {winner: found.cluster.get("server")}
    if connection.in_cluster or connection.cluster or context:
        servers["server"] = connection.server
    return servers | {name: _server_of(name, each) for name, each in losers.items()}


def _require_one_address(servers: Mapping[str, str | None]) -> None:
    """A CA would be no proof: one gateway, or one company's CA, can serve many clusters."""
    named = [(name, _server_url(str(server).strip())) for name, server in servers.items() if server]
    for (name, url), (other, its_url) in pairwise(named):
        if _address(url) != _address(its_url):
            raise SettingsError(
                f"two clusters are named: {url} by {name}, and {its_url} by {other}; "
                "remove the one that you do not mean"
            )


def _address(url: str) -> tuple[object, ...]:
    """The same for each way to write it."""
    parts = urlsplit(url)
    host, port = parts.hostname, parts.port or (443 if parts.scheme == "https" else 80)
    own = os.environ.get("KUBERNETES_SERVICE_HOST"), os.environ.get("KUBERNETES_SERVICE_PORT", "443")
    if host in _OWN_API_SERVER or (host, str(port)) == own:
        return "the pod's own", parts.path
    return "localhost" if host in _LOOPBACK else host, port, parts.path


def _overridden(found: Profile, connection: Connection) -> Profile:
    """A token replaces a certificate too, which the server would otherwise go by."""
    cluster, user = dict(found.cluster), found.user
    if connection.server:
        cluster["server"] = connection.server.strip()
    if connection.ca_file:
        cluster.pop("certificate-authority-data", None)
        cluster |= {"certificate-authority": absolute(connection.ca_file), "insecure-skip-tls-verify": False}
    if not connection.verify_tls:
        cluster["insecure-skip-tls-verify"] = True
    if connection.token_file:
        user = impersonation_of(user) | {"tokenFile": absolute(connection.token_file)}
    elif connection.token:
        user = impersonation_of(user) | {"token": connection.token}
    cluster["server"] = _server_url(str(cluster.get("server") or ""))
    return replace(found, cluster=cluster, user=user)


def _find(connection: Connection) -> Profile:
    if connection.in_cluster:
        return _in_cluster()
    if connection.kubeconfig_text:
        return _select([_Config(_load(connection.kubeconfig_text, "the text"))], connection)
    entry = connection.context or connection.cluster or connection.user
    if (
        connection.server
        and (connection.token or connection.token_file)
        and not (connection.kubeconfig or entry)
    ):
        return Profile({}, {})
    listed = connection.kubeconfig or os.environ.get("KUBECONFIG") or "~/.kube/config"
    paths = [Path(absolute(path)) for path in listed.split(os.pathsep) if path.strip()]
    if present := [path for path in paths if _exists(path)]:
        files = {path: read_file(path, "kubeconfig", LARGEST_KUBECONFIG) for path in present}
        return _select([_Config(_load(text, path), path) for path, text in files.items()], connection)
    listed = shown_path(listed)
    if connection.kubeconfig:
        raise SettingsError(f"{listed} does not exist", "kubeconfig")
    if entry:
        raise SettingsError(f"{listed} does not exist, so it has no entry named {entry!r}", "kubeconfig")
    if connection.server:
        return Profile({}, {})
    if os.environ.get("KUBERNETES_SERVICE_HOST"):
        return _in_cluster()
    raise SettingsError(f"none was given, {listed} does not exist, and this is not a pod", "kubeconfig")


def _exists(path: Path) -> bool:
    try:
        return path.exists()
    except OSError as error:  # its text quotes the path, which may be a kubeconfig's contents
        raise SettingsError(f"a path to it cannot be looked up: {error.strerror}", "kubeconfig") from None


def _in_cluster() -> Profile:
    host, port = os.environ.get("KUBERNETES_SERVICE_HOST"), os.environ.get("KUBERNETES_SERVICE_PORT", "443")
    if not host:
        raise SettingsError("this is not a pod: KUBERNETES_SERVICE_HOST is not set", "in_cluster")
    server = f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}"
    return Profile(
        {"server": server, "certificate-authority": str(SERVICE_ACCOUNT / "ca.crt")},
        {"tokenFile": str(SERVICE_ACCOUNT / "token")},
        _own_namespace(),
    )


def _has_service_account() -> bool:
    return bool(os.environ.get("KUBERNETES_SERVICE_HOST")) and os.access(SERVICE_ACCOUNT / "token", os.R_OK)


def _own_namespace() -> str:
    if given := os.environ.get("POD_NAMESPACE"):
        return given
    stored = read_file(SERVICE_ACCOUNT / "namespace", "in_cluster", LARGEST_TOKEN)
    return stored.decode(errors="replace").strip()


@lru_cache(maxsize=8)  # a thousand waits that each parsed it would starve their event loop
def _load(source: str | bytes, origin: object) -> Entry:
    try:
        config, *others = load_documents(source, KUBECONFIG) or [{}]
    except DocumentError as error:
        problem = f"is not valid YAML at {error}" if error.line else error
        raise SettingsError(f"{origin} {problem}", "kubeconfig") from None
    if others:
        raise SettingsError(f"{origin} holds several documents; give each a file of its own", "kubeconfig")
    if config and not isinstance(config, dict):
        raise SettingsError(f"{origin} is not a kubeconfig", "kubeconfig")
    return config or {}


def _select(configs: list[_Config], connection: Connection) -> Profile:
    """Of several files, the first to set something wins. In a pod, its account fills in what they lack."""
    current = next(filter(None, (each.document.get("current-context") for each in configs)), None)
    name = connection.context or current
    in_a_pod = bool(configs[0].path) and _has_service_account()
    if not (name or connection.cluster or connection.server):
        if in_a_pod:
            return _in_cluster()
        raise SettingsError("has no current-context; set one, or name a context", "kubeconfig")
    if isinstance(name, dict | list):
        raise SettingsError("current-context must be text; check the indentation below it", "kubeconfig")
    context, _ = _entry(configs, "context", name)
    cluster, _ = _entry(configs, "cluster", connection.cluster or context.get("cluster"))
    user, path = _entry(configs, "user", user_name := connection.user or context.get("user"))
    namespace = str(context.get("namespace") or (_own_namespace() if in_a_pod else "default"))
    return Profile(cluster, user, namespace, name, UserSource(path, str(user_name)) if path else None)


def _entry(configs: list[_Config], section: str, name: str | None) -> tuple[Entry, Path | None]:
    """With the file that has it."""
    if not name:
        return {}, None
    name = str(name)
    try:
        for document, path in configs:
            for entry in document.get(f"{section}s") or ():
                if str(entry["name"]) == name:
                    folder = path.parent if path else Path.cwd()
                    return _anchored(_checked(entry.get(section) or {}, section), folder), path
    except (TypeError, KeyError, AttributeError):
        raise SettingsError(f"`{section}s` must be a list of entries with a name", "kubeconfig") from None
    raise SettingsError(f"has no {section} named {name!r}", "kubeconfig")


def _checked(entry: Entry, section: str) -> Entry:
    """A field of the wrong shape would otherwise turn up, contents and all, in some later error."""
    wrong = [(key, "text") for key in _TEXT_KEYS if entry.get(key) and isinstance(entry[key], dict | list)]
    wrong += [
        (key, shape)
        for key, (kind, shape) in _SHAPES.items()
        if not isinstance(entry.get(key) or kind(), kind)
    ]
    for key, shape in wrong:
        raise SettingsError(f"a {section}'s {key} must be {shape}; check the indentation", "kubeconfig")
    if text := entry.get(key := "insecure-skip-tls-verify"):
        try:
            return entry | {key: parse_flag(text)}  # a quoted "false" must not turn verification off
        except ValueError:
            raise SettingsError(f"a {section}'s {key} must be true or false", "kubeconfig") from None
    return entry


def _anchored(entry: Entry, folder: Path) -> Entry:
    """Relative paths start at the file that holds them."""
    entry = entry | {key: str(folder / entry[key]) for key in _PATH_KEYS if entry.get(key)}
    if os.sep in (command := (entry.get("exec") or {}).get("command", "")):
        entry["exec"] = entry["exec"] | {"command": str(folder / command)}
    return entry


def is_http_url(url: str) -> bool:
    try:
        parts = urlsplit(url)
        return parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False


def _server_url(server: str) -> str:
    url = (server if "://" in server else f"https://{server}").rstrip("/")
    if not is_http_url(url) or re.search(r"[\s@?#]", url):
        raise SettingsError("must be a URL such as https://host:6443, with no user or query", "server")
    scheme, _, rest = url.partition(":")
    return f"{scheme.lower()}:{rest}"
