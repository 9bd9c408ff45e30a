"""Which of a pod's containers do work, for a host whose users expect it to wait for all of those.

Work that is taken for a sidecar is cut short, so these are only programs that serve until stopped.
"""

from collections.abc import Mapping

_NAMES = (
    "cloud-sql-proxy",
    "cloudsql-proxy",
    "consul-dataplane",
    "daprd",
    "datadog-agent",
    "envoy",
    "istio-proxy",
    "kuma-sidecar",
    "linkerd-proxy",
    "vault-agent",
)
# The ends of images' repositories.
_IMAGES = (
    "alloydb-auth-proxy",
    "aws-otel-collector",
    "aws-xray-daemon",
    "cloud-sql-proxy",
    "daprd",
    "datadog/agent",
    "datadoghq/agent",
    "envoyproxy/envoy",
    "filebeat",
    "fluent-bit",
    "gce-proxy",
    "jaeger-agent",
    "linkerd/proxy",
    "oauth2-proxy",
    "opentelemetry-collector",
    "opentelemetry-collector-contrib",
    "pgbouncer",
    "promtail",
    "proxyv2",
)


def working_containers(main: str, images: Mapping[str, str]) -> list[str]:
    """A value for `main_container`. `images` are those of the declared containers, by their names."""
    return [main, *(name for name, image in images.items() if name != main and not _never_ends(name, image))]


def _never_ends(name: str, image: str) -> bool:
    path, _, last = image.partition("@")[0].rpartition("/")
    repository = f"/{path}/{last.partition(':')[0]}"
    return name in _NAMES or repository.endswith(tuple(f"/{each}" for each in _IMAGES))
