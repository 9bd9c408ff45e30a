"""Credentials go only where they are safe, and are never shown."""

import base64
import json
import os
import signal
import threading
import time
from contextlib import ExitStack, aclosing
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from jobtrail import Connection, SettingsError
from jobtrail.kube.api import _change
from jobtrail.kube.auth import oidc, plugins, token_store
from jobtrail.kube.auth.kubeconfig import UserSource, resolve
from jobtrail.kube.client import Client
from jobtrail.kube.errors import ApiError, NoCredentials
from jobtrail.model.kinds import PODS

TOKEN = "eyJhbGciOiJSUzI1NiJ9.c2VjcmV0LWNsYWltcw.c2ln+bmVk"
DISCOVERY = "/.well-known/openid-configuration"


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.seen.append((self.path, dict(self.headers), body))
        status, answer, *headers = self.server.answers.get(self.path, (200, {}))
        self.send_response(status, self.server.reason)
        for header in headers:
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(json.dumps(answer).encode())

    do_POST = do_GET  # noqa: N815


@pytest.fixture
def serve(server_tls):
    def start(scheme):
        server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        if scheme == "https":
            server.socket = server_tls.wrap_socket(server.socket, server_side=True)
        server.url = f"{scheme}://127.0.0.1:{server.server_port}"
        server.seen, server.answers, server.reason = [], {}, None
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        stack.callback(server.shutdown)
        return server

    with ExitStack() as stack:
        yield start


def client(url, user, **settings):
    entries = {"cluster": {"server": url}, "user": user, "context": {"cluster": "a", "user": "a"}}
    config = {f"{section}s": [{"name": "a", section: entry}] for section, entry in entries.items()}
    connection = Connection(kubeconfig_text=json.dumps(config), context="a", verify_tls=False, **settings)
    made = Client(connection, resolve(connection))
    made.aclose = made.close
    return aclosing(made)


@pytest.mark.parametrize(
    ("user", "settings"),
    [
        ({"token": TOKEN}, {}),
        ({"username": "ops", "password": "hunter2"}, {}),
        ({"exec": {"command": "false"}}, {}),
        ({}, {"token": TOKEN}),
        ({}, {"token_file": __file__}),
        ({}, {"get_token": lambda _: TOKEN}),
    ],
)
async def test_a_plain_http_server_gets_no_credentials_and_its_refusal_says_so(serve, user, settings):
    server = serve("http")
    server.answers["/closed"] = 401, {"message": "Unauthorized"}
    async with client(server.url, user | {"as": "ops"}, **settings) as api:
        assert await api.call("GET", "/open") == {}
        with pytest.raises(ApiError, match=r"no credentials go to http://.*use https"):
            await api.call("GET", "/closed")
    sent = {(headers.get("Authorization"), headers["Impersonate-User"]) for _, headers, _ in server.seen}
    assert sent == {(None, "ops")}


@pytest.mark.parametrize(("renewed", "sent"), [("old", ["old"]), ("new", ["old", "new"])])
async def test_a_refused_request_is_repeated_at_once_only_with_another_token(serve, renewed, sent):
    server = serve("https")
    server.answers["/closed"] = 401, {"message": "Unauthorized"}
    async with client(server.url, {}, get_token=lambda was_refused: renewed if was_refused else "old") as api:
        with pytest.raises(ApiError, match="does not accept the credentials"):
            await api.call("GET", "/closed")
    assert [headers["Authorization"] for _, headers, _ in server.seen] == [f"Bearer {each}" for each in sent]


async def test_a_given_token_keeps_whom_the_kubeconfig_acts_as(serve):
    server = serve("https")
    user = {"token": "other", "client-certificate": "/absent", "as": "ops", "as-groups": ["etl"]}
    async with client(server.url.upper(), user, token=TOKEN) as api:
        await api.call("GET", "/")
    [(_, headers, _)] = server.seen
    sent = [headers[name] for name in ("Authorization", "Impersonate-User", "Impersonate-Group")]
    assert sent == [f"Bearer {TOKEN}", "ops", "etl"]


@pytest.mark.parametrize(
    ("user", "echo"),
    [
        ({"token": TOKEN}, TOKEN),
        ({"token": TOKEN}, TOKEN[:30]),
        ({"token": TOKEN}, TOKEN.replace("+", "%2B")),
        ({"token": "abc"}, "Bearer abc"),
        ({"username": "ops", "password": "hunter2"}, "hunter2"),
        ({"username": "ops", "password": "hunter2"}, base64.b64encode(b"ops:hunter2").decode()),
    ],
)
async def test_an_echo_is_hidden_wherever_the_server_puts_it(serve, user, echo):
    server, said, shown = serve("https"), f"bad login {echo}.", []
    server.reason = said
    server.answers = {
        "/status": (403, {"message": said}),
        "/page": (502, ""),
        "/warning": (200, {}, ("Warning", f'299 - "{said}"')),
        "/watch": (200, {"type": "ERROR", "object": {"message": said}}),
    }
    async with client(server.url, user) as api:
        await api.call("GET", "/warning", on_warning=shown.append)
        for path in ("/status", "/page", "/watch"):
            with pytest.raises(ApiError) as error:
                async with api.open("GET", path) as response:
                    _change(PODS, await response.read())
            shown.append(str(error.value))
    assert [text.removeprefix(f"{server.url} answered 502 ") for text in shown] == ["bad login ***."] * 4


@pytest.fixture
def refresh(certificate, monkeypatch):
    monkeypatch.setattr(oidc, "_unstored", {})
    config = {"idp-certificate-authority": str(certificate), "client-id": "id", "refresh-token": "once"}
    return lambda issuer: oidc.id_token(config | {"idp-issuer-url": issuer.url}, None)


@pytest.mark.parametrize("way", ["issuer", "endpoint", "discovery", 302, 307])
def test_a_refresh_token_cannot_be_led_astray(serve, refresh, way):
    issuer, other = serve("https"), serve("https" if isinstance(way, int) else "http")
    other.answers = {DISCOVERY: (200, {"token_endpoint": f"{other.url}/token"})}
    issuer.answers = {
        "endpoint": other.answers,
        "discovery": {DISCOVERY: (302, {}, ("Location", other.url + DISCOVERY))},
    }.get(way) or {
        DISCOVERY: (200, {"token_endpoint": f"{issuer.url}/token"}),
        "/token": (way, {}, ("Location", f"{other.url}/token")),
    }
    with pytest.raises((SettingsError, NoCredentials), match="https"):
        refresh(other if way == "issuer" else issuer)
    assert other.seen == []


def test_an_issuer_may_move_its_discovery_document_within_https(serve, refresh):
    issuer = serve("https")
    issuer.answers = {
        DISCOVERY: (301, {}, ("Location", "/moved")),
        "/moved": (200, {"token_endpoint": f"{issuer.url}/token"}),
        "/token": (200, {"id_token": "new"}),
    }
    assert refresh(issuer) == "new"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("{refresh-token: old}  # é", '{"id-token": "id", refresh-token: "new"}  # é'),
        (
            "\n        refresh-token: old  # once",
            '\n        "id-token": "id"\n        refresh-token: "new"  # once',
        ),
        ("{id-token: 'x', refresh-token: old}", '{id-token: "id", refresh-token: "new"}'),
    ],
)
def test_storing_tokens_keeps_the_kubeconfigs_comments(tmp_path, before, after):
    start = "# für mich\nusers:\n- name: a\n  user:\n    auth-provider:\n      config: "
    (path := tmp_path / "config").write_text(start + before)
    assert token_store.write(UserSource(path, "a"), {"id-token": "id", "refresh-token": "new"})
    assert path.read_text() == start + after


def test_tokens_that_come_from_an_alias_are_stored_all_the_same(tmp_path):
    (path := tmp_path / "config").write_text(
        "x: &old old\nusers: [{name: a, user: {auth-provider: {config: {refresh-token: *old}}}}]"
    )
    assert token_store.write(source := UserSource(path, "a"), {"refresh-token": "new"})
    assert token_store.read(source, {}) == {"refresh-token": "new"}


ANSWER = f"echo '{json.dumps({'status': {'token': TOKEN}})}'"


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    monkeypatch.setattr(plugins, "_TIME_TO_LOG_IN", 20)

    def run(script):
        (tmp_path / "plugin").write_text(f"#!/bin/sh\ncd {tmp_path}\n{script}\n")
        (tmp_path / "plugin").chmod(0o700)
        return plugins.run_exec_plugin({}, {"command": str(tmp_path / "plugin"), "interactiveMode": "Never"})

    yield run
    if (tmp_path / "child").exists():
        os.kill(int((tmp_path / "child").read_text()), signal.SIGKILL)  # fails if jobtrail has ended it


@pytest.mark.parametrize("child", ["sleep 60 >/dev/null", "sleep 60"])
async def test_a_plugins_child_that_holds_its_pipes_is_not_waited_for(plugin, child, caplog):
    began = time.monotonic()
    assert (await plugin(f"{child} & echo $! >child; echo hello >&2; {ANSWER}"))["token"] == TOKEN
    assert time.monotonic() - began < 10
    assert "says: hello" in caplog.text


async def test_a_plugin_that_fails_and_leaves_a_child_is_quoted(plugin):
    with pytest.raises(NoCredentials, match=r"failed with code 3 \(expired\)"):
        await plugin("sleep 60 & echo $! >child; echo expired >&2; exit 3")


async def test_a_plugins_child_may_give_the_answer(plugin):
    assert (await plugin(f"(sleep 0.3; {ANSWER}) &"))["token"] == TOKEN


async def test_a_plugin_that_traces_its_commands_does_not_show_its_token(plugin, caplog):
    await plugin(f"set -x; {ANSWER}")
    assert '{"token": "***"}' in caplog.text
