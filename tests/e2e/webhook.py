"""An admission webhook that changes the pods of one namespace, as a vertical autoscaler's does."""

import base64
import json
import ssl
from contextlib import ExitStack, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Event, Thread

from tests.e2e.objects import as_pod, hungry
from tests.support import until

_CONFIGURATIONS = "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations"


@contextmanager
def patching_pods(cluster, ns, operation):
    """`operation` is one of a JSON patch."""
    asked = Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            review = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            uid, patch = review.pop("request")["uid"], _base64(json.dumps([operation]).encode())
            response = {"uid": uid, "allowed": True, "patchType": "JSONPatch", "patch": patch}
            body = json.dumps(review | {"response": response}).encode()
            asked.set()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    def is_in_force():
        pod = as_pod(ns.manifest(**hungry(1)))
        cluster.request("POST", f"/api/v1/namespaces/{ns.name}/pods?dryRun=All", pod)
        return asked.is_set()

    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(*cluster.credentials.serving)
    with ExitStack() as stack:
        server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        Thread(target=server.serve_forever, daemon=True).start()
        stack.callback(server.shutdown)
        url, authority = f"https://127.0.0.1:{server.server_port}/", _base64(cluster.ca_file.read_bytes())
        webhook = {
            "name": "pods.example.com",
            "admissionReviewVersions": ["v1"],
            "sideEffects": "None",
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": ns.name}},
            "rules": [
                {"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"], "resources": ["pods"]}
            ],
            "clientConfig": {"url": url, "caBundle": authority},
        }
        cluster.request("POST", _CONFIGURATIONS, {"metadata": {"name": ns.name}, "webhooks": [webhook]})
        stack.callback(cluster.request, "DELETE", f"{_CONFIGURATIONS}/{ns.name}")
        until(is_in_force, what="the webhook to take effect")
        yield


def _base64(data):
    return base64.b64encode(data).decode()
