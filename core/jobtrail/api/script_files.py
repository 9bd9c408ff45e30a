"""From whatever a user gives as a script and as inputs to their contents. This blocks on files."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from jobtrail.inputs.files import read_file, shown_path
from jobtrail.manifests.script import Script, script_of
from jobtrail.model.errors import SettingsError
from jobtrail.model.sizes import ALL_INPUTS, too_large
from jobtrail.model.submission import Submission

_LONGEST_NAME = 255  # bytes
_TOO_LARGE = (
    f"{too_large(ALL_INPUTS)}, which is what Kubernetes holds for a script and its inputs together; "
    "put large files in the image or on a volume"
)


def with_files_read(submission: Submission) -> Submission:
    script = None if submission.script is None else _script(submission.script)
    inputs: dict[str, bytes] = {}
    if (size := len(script or b"")) > ALL_INPUTS:
        raise SettingsError(_TOO_LARGE, "script")
    for name, source in _named(submission.inputs):
        content = source if isinstance(source, bytes) else _read(_path(source), "inputs")
        if inputs.get(_file_name(name, "inputs"), content) != content:
            raise SettingsError(f"two different files have the name {name}; rename one", "inputs")
        size += 0 if name in inputs else len(content)
        if size > ALL_INPUTS:
            raise SettingsError(f"with {name}, the whole {_TOO_LARGE}", "inputs")
        inputs[name] = content
    return replace(submission, script=script, inputs=inputs)


def _script(given: object) -> Script:
    if isinstance(given, bytes):
        return script_of(given)
    if isinstance(given, str) and not _is_a_path(given):
        return script_of(given.encode(errors="surrogateescape"))
    if not (isinstance(given, str | os.PathLike) or (isinstance(given, Mapping) and len(given) == 1)):
        raise SettingsError("must be text or a file's path", "script")
    [(name, path)] = _named(given)
    return script_of(_read(_path(path), "script"), _file_name(name, "script"))


def _is_a_path(text: str) -> bool:
    """A single word is one even if there is no such file, so that a mistyped path is not run as a command."""
    return bool(re.fullmatch(r"\S+", text)) or os.path.isfile(text)  # noqa: PTH113, as this never raises


def _named(inputs: object) -> Iterator[tuple[str, object]]:
    if isinstance(inputs, Mapping):
        yield from ((str(name), source) for name, source in inputs.items())
        return
    for each in inputs if isinstance(inputs, list | tuple | set) else [inputs] if inputs else ():
        yield _path(each).name, each


def _path(given: object) -> Path:
    if not isinstance(given, str | os.PathLike):
        raise SettingsError("must be files' paths, or a dict from names to paths or bytes", "inputs")
    return Path(os.fsdecode(given))


def _read(path: Path, option: str) -> bytes:
    try:
        return read_file(path, option, ALL_INPUTS)
    except SettingsError as error:
        if error.problem == too_large(ALL_INPUTS):
            raise SettingsError(f"{shown_path(str(path))} {_TOO_LARGE}", option) from None
        raise


def _file_name(name: str, option: str) -> str:
    if re.search("[\ud800-\udfff]", name):
        raise SettingsError(f"the name {name!a} is not UTF-8, which Kubernetes needs; rename it", option)
    if name in ("", ".", "..") or re.search(r"[/\0]", name) or len(name.encode()) > _LONGEST_NAME:
        raise SettingsError(f"{name[:_LONGEST_NAME]!r} cannot be a file's name", option)
    return name
