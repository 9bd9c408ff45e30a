"""The project's own cluster: real Kubernetes programs on 127.0.0.1, with no Docker and no network."""
