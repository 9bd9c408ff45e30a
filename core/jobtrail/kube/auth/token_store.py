"""Reads and writes an auth provider's tokens in the kubeconfig that holds its user. This blocks.

As kubectl does, it writes in place, while a file named `KUBECONFIG.lock` exists.
"""

import json
import re
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import reduce
from pathlib import Path
from typing import Any

import yaml

from jobtrail.inputs.documents import KUBECONFIG, TAG, load_documents
from jobtrail.inputs.files import read_file
from jobtrail.inputs.locks import lock
from jobtrail.kube.auth.kubeconfig import Entry, UserSource
from jobtrail.model.sizes import LARGEST_KUBECONFIG

_UNUSABLE = (OSError, ValueError, LookupError, TypeError, AttributeError, StopIteration)
_LOCK_TRIES, _LOCK_PAUSE = 20, 0.1


class _Dumper(yaml.SafeDumper):
    """Also quotes what only Go's parser would take for a flag or a number, such as `y` and `1e3`."""


_Dumper.add_implicit_resolver(TAG + "bool", re.compile(r"[yYnN]$|[-+.0-9]"), list("yYnN-+.0123456789"))


@contextmanager
def locked(source: UserSource) -> Iterator[None]:
    """Keep other jobtrail processes out. kubectl's lock file would outlive a process that is killed."""
    with ExitStack() as stack:
        with suppress(OSError):
            if source.path.is_file():
                lock(stack.enter_context(source.path.open("rb")), wait=True)
        yield


def read(source: UserSource, known: Entry) -> Entry:
    """The provider's `config` as the file has it now, or `known` if the file no longer has that login."""
    with suppress(*_UNUSABLE):
        stored = _config_in(_document(source.path), source.name)
        if all(stored.get(key) == known.get(key) for key in ("idp-issuer-url", "client-id")):
            return stored
    return known


def write(source: UserSource, tokens: Entry) -> bool:
    """False if they could not be stored, as in a read-only file."""
    with suppress(*_UNUSABLE), _kubectls_lock(source.path):
        document = _document(source.path)
        _config_in(document, source.name).update(tokens)
        text = _edited(source, tokens, document) or yaml.dump(
            document, Dumper=_Dumper, sort_keys=False, width=sys.maxsize
        )
        with source.path.open("r+b") as file:  # never empty in between, for those who read it meanwhile
            file.write(text.encode())
            file.truncate()
        return True
    return False


def _edited(source: UserSource, tokens: Entry, wanted: Entry) -> str | None:
    """The file with only the tokens changed, so that its comments stay. None if that is not `wanted`."""
    with suppress(*_UNUSABLE, yaml.YAMLError, RecursionError):
        text = read_file(source.path, "kubeconfig", LARGEST_KUBECONFIG).decode()
        users = _child(next(yaml.compose_all(text, yaml.SafeLoader)), "users").value
        user = next(each for each in users if _child(each, "name").value == source.name)
        config = reduce(_child, ("user", "auth-provider", "config"), user)
        present, missing = [pair for pair in config.value if pair[0].value in tokens], dict(tokens)
        for key, value in reversed(present):
            new = json.dumps(missing.pop(key.value))
            text = text[: value.start_mark.index] + new + text[value.end_mark.index :]
        start = config.value[0][0].start_mark
        separator = ", " if config.flow_style else "\n" + " " * start.column
        added = "".join(f'"{key}": {json.dumps(value)}{separator}' for key, value in missing.items())
        text = text[: start.index] + added + text[start.index :]
        if load_documents(text, KUBECONFIG)[0] == wanted:
            return text
    return None


def _child(mapping: yaml.Node, name: str) -> Any:
    return next(value for key, value in mapping.value if key.value == name)


def _document(path: Path) -> Entry:
    if not path.is_file():  # a pipe has been read once, and would now block
        raise OSError
    document: Entry = load_documents(read_file(path, "kubeconfig", LARGEST_KUBECONFIG), KUBECONFIG)[0]
    return document


def _config_in(document: Entry, user: str) -> Entry:
    entry = next(each for each in document["users"] if str(each["name"]) == user)
    config: Entry = entry["user"]["auth-provider"]["config"]
    return config


@contextmanager
def _kubectls_lock(path: Path) -> Iterator[None]:
    """kubectl holds it for a moment only. One that stays is stale, and no reason to lose the tokens."""
    marker = path.with_name(f"{path.name}.lock")
    with ExitStack() as stack:
        for _ in range(_LOCK_TRIES):
            try:
                marker.touch(exist_ok=False)
                stack.callback(marker.unlink, missing_ok=True)
            except FileExistsError:
                time.sleep(_LOCK_PAUSE)
                continue
            except OSError:  # the file may be writable though its folder is not
                pass
            break
        yield
