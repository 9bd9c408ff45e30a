"""Logging in to EKS and GKE from a triggerer.

Their operators log in on the worker, with temporary files and tokens that last 15 minutes or an hour. None of
that can go to a trigger. So it gets the cluster's address and the id of the cloud's connection, and makes
tokens of its own.
"""

import asyncio
import base64
import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any, Literal
from weakref import WeakValueDictionary

from jobtrail import Connection, SettingsError
from jobtrail_airflow.connection import kubeconfig_for
from jobtrail_airflow.deferral.calls import call_airflow

Cloud = Literal["EKS", "GKE"]
_Issuer = Callable[[], str]

# A cloud's client is large, and only waits with the same Connection share their watches.
_in_use: WeakValueDictionary[tuple[str, asyncio.AbstractEventLoop], Connection] = WeakValueDictionary()


@dataclass(frozen=True)
class CloudLogin:
    """It holds no credential. The field names are stored, as the keys of the trigger's argument `cloud`."""

    cloud: Cloud
    cluster: dict[str, Any]  # as in a kubeconfig
    arguments: dict[str, Any]  # the operator's own, for that cloud's function below

    async def connect(self) -> Connection:
        loop = asyncio.get_running_loop()
        if shared := _in_use.get(key := (json.dumps(asdict(self)), loop)):
            return shared
        issue = await call_airflow(self._issuer)

        def get_token(was_refused: bool) -> str:
            nonlocal issue
            if was_refused:  # the connection may have new keys by now
                issue = asyncio.run_coroutine_threadsafe(call_airflow(self._issuer), loop).result()
            return issue()

        connection = Connection(kubeconfig_text=kubeconfig_for(self.cluster, {}), get_token=get_token)
        return _in_use.setdefault(key, connection)

    def _issuer(self) -> _Issuer:
        """This looks the connection up. What it returns does not call Airflow, and so suits any thread."""
        try:
            return _eks(**self.arguments) if self.cloud == "EKS" else _gke(**self.arguments)
        except Exception as error:  # its class depends on the cloud's library, and on the secrets backend
            raise SettingsError(f"cannot log in to {self.cloud}: {error}") from None


def _eks(aws_conn_id: str | None, region: str | None, cluster_name: str) -> _Issuer:
    """A token is a signed request to ask STS who we are, which the cluster then makes."""
    from airflow.providers.amazon.aws.hooks.eks import EksHook

    def name_the_cluster(request: Any, **_: object) -> None:
        request.headers["x-k8s-aws-id"] = cluster_name

    sts = EksHook(aws_conn_id=aws_conn_id, region_name=region).get_session().client("sts")
    sts.meta.events.register("before-sign.sts.GetCallerIdentity", name_the_cluster)

    def issue() -> str:
        url = sts.generate_presigned_url("get_caller_identity", ExpiresIn=60, HttpMethod="GET")
        return f"k8s-aws-v1.{base64.urlsafe_b64encode(url.encode()).decode().rstrip('=')}"

    return issue


def _gke(gcp_conn_id: str, impersonation_chain: str | list[str] | None) -> _Issuer:
    from airflow.providers.google.common.hooks.base_google import GoogleBaseHook
    from google.auth.transport.requests import Request

    hook = GoogleBaseHook(gcp_conn_id=gcp_conn_id, impersonation_chain=impersonation_chain)
    credentials = hook.get_credentials()

    def issue() -> str:
        if not credentials.valid:  # which it ceases to be some minutes before it expires
            credentials.refresh(Request())
        return str(credentials.token)

    return issue
