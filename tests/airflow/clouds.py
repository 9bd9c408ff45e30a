"""As much of AWS and Google as logging in takes, on loopback, in front of the test cluster.

One server stands for the clusters' endpoints, EKS's API and Google's token endpoint. It lets in only a
token that it has issued, or that is rightly signed, and passes the request on with a service account's.
"""

import asyncio
import base64
import hmac
import ssl
import subprocess
import threading
import uuid
from hashlib import sha256
from pathlib import Path
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

import aiohttp
from aiohttp import web

from tests.airflow.deployment import free_ports
from tests.cluster import Cluster

CLUSTER_NAME, REGION = "etl", "eu-west-1"
_EKS_PREFIX = "k8s-aws-v1."
_CERTIFICATE = "req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=cloud -addext subjectAltName=IP:127.0.0.1"


class Clouds:
    def __init__(self, cluster: Cluster, token: str, folder: Path) -> None:
        self.aws_secret = uuid.uuid4().hex
        self.google_tokens: set[str] = set()  # those that are good
        self.refused = 0
        self._cluster, self._token = cluster, token
        self._key, self._certificate = folder / "cloud.key", folder / "cloud.crt"
        files = ["-keyout", self._key, "-out", self._certificate]
        subprocess.run(["openssl", *_CERTIFICATE.split(), *files], check=True, capture_output=True)
        self._ports = free_ports(2)
        self.api, self.endpoint = f"http://127.0.0.1:{self._ports[0]}", f"https://127.0.0.1:{self._ports[1]}"
        self.ca_data = base64.b64encode(self._certificate.read_bytes()).decode()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever)
        self._streams: set[asyncio.Transport] = set()

    def __enter__(self) -> "Clouds":
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()
        return self

    def __exit__(self, *_: object) -> None:
        for close in (self._runner.cleanup, self._session.close):
            asyncio.run_coroutine_threadsafe(close(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def service_account_key(self) -> dict[str, str]:
        return {
            "type": "service_account",
            "project_id": "project",
            "client_email": "airflow@project.example",
            "private_key": self._key.read_text(),
            "token_uri": f"{self.api}/token",
        }

    def revoke(self, new_aws_secret: str) -> None:
        """Refuse every token so far, and cut the requests that are open."""
        self.aws_secret, self.google_tokens = new_aws_secret, set()
        self._loop.call_soon_threadsafe(lambda: [each.abort() for each in self._streams])

    async def _start(self) -> None:
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(self._certificate, self._key)
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(ssl=ssl.create_default_context(cafile=self._cluster.ca_file)),
            timeout=aiohttp.ClientTimeout(),
        )
        app = web.Application()
        app.router.add_get(f"/clusters/{CLUSTER_NAME}", self._describe_cluster)
        app.router.add_post("/token", self._issue_google_token)
        app.router.add_route("*", "/{path:.*}", self._pass_on)
        self._runner = web.AppRunner(app, handler_cancellation=True, shutdown_timeout=1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self._ports[0]).start()
        await web.TCPSite(self._runner, "127.0.0.1", self._ports[1], ssl_context=tls).start()

    async def _describe_cluster(self, _: web.Request) -> web.Response:
        cluster = {"endpoint": self.endpoint, "certificateAuthority": {"data": self.ca_data}}
        return web.json_response({"cluster": cluster})

    async def _issue_google_token(self, _: web.Request) -> web.Response:
        self.google_tokens.add(token := f"ya29.{uuid.uuid4().hex}")
        return web.json_response({"access_token": token, "expires_in": 3600})

    async def _pass_on(self, request: web.Request) -> web.StreamResponse:
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if not (token in self.google_tokens or self._is_signed_for_eks(token)):
            self.refused += 1
            status = {"kind": "Status", "reason": "Unauthorized", "message": "Unauthorized", "code": 401}
            return web.json_response(status, status=401)
        content_type = request.headers.get("Content-Type", "application/json")  # as the API server assumes
        headers = {"Authorization": f"Bearer {self._token}", "Content-Type": content_type}
        url, body = f"{self._cluster.server}{request.raw_path}", await request.read()
        self._streams.add(transport := request.transport)
        try:
            async with self._session.request(request.method, url, headers=headers, data=body) as answer:
                kept = {name: answer.headers[name] for name in ("Content-Type", "Date")}
                response = web.StreamResponse(status=answer.status, headers=kept)
                await response.prepare(request)
                async for chunk in answer.content.iter_any():
                    await response.write(chunk)
                return response
        finally:
            self._streams.discard(transport)

    def _is_signed_for_eks(self, token: str) -> bool:
        """By AWS's Signature Version 4, over the host and the header that names the cluster."""
        if not token.startswith(_EKS_PREFIX):
            return False
        url = urlsplit(base64.urlsafe_b64decode(f"{token.removeprefix(_EKS_PREFIX)}==").decode())
        query = dict(parse_qsl(url.query))
        signature, scope = query.pop("X-Amz-Signature"), query["X-Amz-Credential"].partition("/")[2]
        request = (
            *("GET", "/", urlencode(sorted(query.items()), quote_via=quote)),
            *(f"host:sts.{REGION}.amazonaws.com", f"x-k8s-aws-id:{CLUSTER_NAME}", "", "host;x-k8s-aws-id"),
            sha256().hexdigest(),
        )
        digest = sha256("\n".join(request).encode()).hexdigest()
        key = f"AWS4{self.aws_secret}".encode()
        for part in (*scope.split("/"), "\n".join(("AWS4-HMAC-SHA256", query["X-Amz-Date"], scope, digest))):
            key = hmac.digest(key, part.encode(), "sha256")
        return (query["Action"], signature) == ("GetCallerIdentity", key.hex())
