"""From whatever a user gives as a manifest to its contents. This blocks on files."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from jobtrail.inputs.files import absolute, is_a_path, read_file
from jobtrail.manifests.documents import Source
from jobtrail.model.errors import SettingsError
from jobtrail.model.sizes import ALL_MANIFESTS, LARGEST_DOCUMENT, too_large

_SUFFIXES = (".yaml", ".yml", ".json")


def manifest_sources(job: object) -> list[Source]:
    parts = list(job) if isinstance(job, list | tuple) else [job]
    sources, size = [], 0
    for number, part in enumerate(parts, 1):
        for content, label in _sources(part):
            if (size := size + (len(content) if isinstance(content, str | bytes) else 0)) > ALL_MANIFESTS:
                raise SettingsError(f"{too_large(ALL_MANIFESTS)} for all its parts together", "manifest")
            sources.append(Source(content, label or f"part {number}"))
    return sources if sources[1:] else [Source(each.content) for each in sources]


def _sources(part: object) -> Iterator[Source]:
    if isinstance(part, os.PathLike) or (isinstance(part, str) and is_a_path(part)):
        for path in _files(Path(os.fsdecode(part).strip())):
            yield Source(read_file(path, "manifest", LARGEST_DOCUMENT), str(path))
    else:
        yield Source(part if isinstance(part, str | bytes | Mapping) else _from_model(part))


def _files(path: Path) -> list[Path]:
    """Of a folder, those that `kubectl apply -f` takes, in its order."""
    try:
        names = sorted(each.name for each in Path(absolute(str(path))).iterdir() if not each.is_dir())
    except (OSError, ValueError):  # reading it as a file says what is wrong
        return [path]
    if not (files := [path / name for name in names if name.endswith(_SUFFIXES)]):
        raise SettingsError(f"the folder {path} has no file that ends in {', '.join(_SUFFIXES)}", "manifest")
    return files


def _from_model(model: object) -> object:
    """One of the `kubernetes` package's objects. Its class says what it is, if its fields do not."""
    from kubernetes.client import ApiClient  # imported already by whoever built one

    try:
        with ApiClient() as client:
            body = client.sanitize_for_serialization(model)
    except (AttributeError, TypeError):
        raise SettingsError("must be text, a file's path, a dict or a V1Job", "manifest") from None
    named = re.fullmatch(r"V1([A-Z]\w+)", type(model).__name__)
    return {"kind": named[1]} | body if named and isinstance(body, dict) else body
