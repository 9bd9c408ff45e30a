"""Which cluster to talk to, and as whom."""

from collections.abc import Callable
from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class Connection:
    """The first of these logs in: `in_cluster`, `kubeconfig_text`, `kubeconfig`, `server` with a token.

    With none, kubectl's rules apply: $KUBECONFIG, ~/.kube/config, then the pod's service account.
    `server`, `token`, `token_file`, `ca_file` and `verify_tls` override what a kubeconfig says.
    It is an error if two of the first three name different clusters, or if `server` is not the address of
    `in_cluster`, `context` or `cluster`.
    """

    kubeconfig: str | None = None  # a path, or several joined as in $KUBECONFIG
    kubeconfig_text: str | None = field(default=None, repr=False)
    context: str | None = None
    namespace: str | None = field(default=None, compare=False)  # in place of the context's
    cluster: str | None = None
    user: str | None = None
    in_cluster: bool = False
    server: str | None = None
    token: str | None = field(default=None, repr=False)
    token_file: str | None = None
    # For a host with a login of its own. It is called on a thread, about once a minute, and with True
    # after the server has refused its last token. None leaves the kubeconfig's credentials as they are.
    get_token: Callable[[bool], str | None] | None = field(default=None, repr=False)
    ca_file: str | None = None
    verify_tls: bool = True
    # How this host's users would set a CA or turn verification off; shown for an untrusted certificate.
    trust_hint: str = field(
        default="give its CA as certificate-authority, or set insecure-skip-tls-verify", compare=False
    )
