"""Shortens the start of a process that is ours alone. Importing is most of the time to its first line."""

import gc
import os
import sys
from importlib import import_module

_CA_FILE = "SSL_CERT_FILE"


def import_client_quickly() -> None:
    """Not for a host's process: it leaves aiohttp's default TLS context trusting no one.

    aiohttp reads the system's certificates twice as it is imported, which takes 0.1 s. jobtrail gives every
    request a context of its own, so OpenSSL is pointed at an empty file meanwhile.
    """
    if "aiohttp" in sys.modules:
        return
    users_own = os.environ.get(_CA_FILE)
    os.environ[_CA_FILE] = os.devnull
    gc.disable()  # imports make many objects and little garbage
    try:
        import_module("jobtrail.api.blocking")
    finally:
        gc.freeze()
        gc.enable()
        if users_own is None:
            del os.environ[_CA_FILE]
        else:
            os.environ[_CA_FILE] = users_own
