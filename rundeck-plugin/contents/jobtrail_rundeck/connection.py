"""Which cluster a step talks to.

The settings are tried in the same order as by Kubernetes-Wait-Job, the step of Rundeck's Kubernetes plugin
that this one can replace. Rundeck does not say whether a value is the step's or the project's, so none may
win over one that names another cluster.
"""

from collections.abc import Callable

from jobtrail import Connection
from jobtrail.hosts import require_one_cluster
from jobtrail_rundeck.form import TITLES, Form

_TRUST_HINT = (
    f'give its CA as "{TITLES["ssl_ca_cert"]}" (ssl_ca_cert), '
    f'or set "{TITLES["verify_ssl"]}" (verify_ssl) to false'
)


def read_connection(form: Form, warn: Callable[[str], None]) -> Connection:
    context = form.text("context")
    verify = form.flag("verify_ssl", default=True)
    url, url_title = form.text("url"), f'"{TITLES["url"]}"'
    logins = _kubeconfigs_and_account(form, context)
    by_url = {url_title: Connection(server=url, token="unused")} if url else {}
    by_default = {"the default kubeconfig": Connection(context=context)}
    if logins:
        winner, *losers = sources = logins | by_url
        only_in_cluster = form.is_in_cluster and len(logins) == 1
        require_one_cluster(sources | (by_default if context and only_in_cluster else {}))
        if losers:
            warn(
                f"the login is that of {winner}, which wins over {' and '.join(losers)}; "
                "a blank field in the step overrides the project's value"
            )
        return logins[winner]

    # `token_storage_path` is not a field: it comes from the server's own environment.
    token = form.stored("token") or form.text("token_storage_path")
    if context or not token:
        require_one_cluster(by_url | by_default)
    if url and token:
        if not verify:
            warn(
                f'"{TITLES["verify_ssl"]}" is false, so the token goes to whoever answers at the cluster URL'
            )
        return Connection(
            server=url,
            token=token,
            ca_file=form.text("ssl_ca_cert"),
            verify_tls=verify,
            trust_hint=_TRUST_HINT,
        )
    if url or token:
        given, missing = ("url", "token") if url else ("token", "url")
        warn(f'"{TITLES[given]}" is ignored without "{TITLES[missing]}"; using the default kubeconfig')
    return Connection(context=context)


def _kubeconfigs_and_account(form: Form, context: str | None) -> dict[str, Connection]:
    """Those that are set, in the order in which they win."""
    found = {}
    if form.is_in_cluster:
        found["RD_CONFIG_ENV=incluster in the server's environment"] = Connection(in_cluster=True)
    if path := form.text("config_file"):
        found[f'"{TITLES["config_file"]}"'] = Connection(kubeconfig=path, context=context)
    if text := form.stored("stored_kubeconfig"):
        found[f'"{TITLES["stored_kubeconfig"]}"'] = Connection(kubeconfig_text=text, context=context)
    if path := form.context("node.kubernetes_config_file").strip():
        found["the node's kubernetes:config_file"] = Connection(kubeconfig=path, context=context)
    return found
