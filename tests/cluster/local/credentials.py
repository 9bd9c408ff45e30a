"""A certificate authority and an administrator, made anew for each cluster."""

import json
import os
import secrets
import ssl
import subprocess
from pathlib import Path
from typing import NamedTuple

from tests.cluster import programs
from tests.cluster.api import Api

API_PORT = 16443
SERVER = f"https://127.0.0.1:{API_PORT}"


class Pair(NamedTuple):
    cert: Path
    key: Path


class Credentials:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.kubeconfig = folder / "kubeconfig"
        self.token_file = folder / "tokens.csv"
        self.ca, self.serving, self.admin = (
            Pair(folder / f"{name}.crt", folder / f"{name}.key") for name in ("ca", "serving", "admin")
        )

    @property
    def token(self) -> str:
        return self.token_file.read_text().partition(",")[0]

    def api(self) -> Api:
        authorization = f"Bearer {self.token}"
        return Api(SERVER, ssl.create_default_context(cafile=self.ca.cert), lambda: authorization)

    def generate(self) -> None:
        self.folder.mkdir()
        self._issue(self.ca, "/CN=test-ca", "basicConstraints=critical,CA:TRUE", "keyUsage=keyCertSign")
        self._issue(self.serving, "/CN=apiserver", "subjectAltName=IP:127.0.0.1,DNS:localhost")
        self._issue(self.admin, "/O=system:masters/CN=admin", "extendedKeyUsage=clientAuth")
        self.token_file.write_text(f"{secrets.token_hex(16)},admin,admin,system:masters\n")
        cluster = {"server": SERVER, "certificate-authority": str(self.ca.cert)}
        context = {"cluster": "test", "user": "admin", "namespace": "default"}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "test",
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "admin", "user": {"token": self.token}}],
            "contexts": [{"name": "test", "context": context}],
        }
        self.kubeconfig.write_text(json.dumps(config, indent=2))

    def _issue(self, pair: Pair, subject: str, *extensions: str) -> None:
        command = [programs.find("openssl"), "req", "-x509", "-config", os.devnull, "-noenc", "-days", "30"]
        command += ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
        command += ["-subj", subject, "-out", pair.cert, "-keyout", pair.key]
        if pair != self.ca:
            command += ["-CA", self.ca.cert, "-CAkey", self.ca.key]
        # From 3.13, Python refuses a chain that lacks key identifiers.
        for extension in ("subjectKeyIdentifier=hash", "authorityKeyIdentifier=keyid", *extensions):
            command += ["-addext", extension]
        subprocess.run(command, check=True, capture_output=True)
