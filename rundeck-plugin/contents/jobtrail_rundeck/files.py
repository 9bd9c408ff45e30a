"""The files that the run step sends: each is a path on the server, or a File option.

Rundeck stores an upload under a made-up name, which may differ in a retry. It gives that path as `file.NAME`,
and the name that the user's file had as `file.NAME.fileName`.
"""

import hashlib
from contextlib import suppress
from os.path import isfile
from pathlib import Path, PureWindowsPath

from jobtrail import SettingsError
from jobtrail.hosts import LARGEST_DOCUMENT
from jobtrail_rundeck.form import Form


def read_script(form: Form) -> dict[str, Path] | None:
    """Never text: Rundeck makes `rm -rf /data/` of `rm -rf /data/${DIR}`, and leaves no sign of it."""
    if not (entry := form.text("script")):
        return None
    if "\n" in entry or (" " in entry and not isfile(entry)):  # noqa: PTH113, as this never raises
        raise SettingsError(
            "takes a file's path or a File option, and no text, because Rundeck blanks each ${...} in a "
            "field; save the script on the server, or upload it and write option.NAME",
            "script",
        )
    return dict([_file(form, "script", entry)])


def read_inputs(form: Form) -> dict[str, Path]:
    inputs: dict[str, Path] = {}
    for entry in _entries(form, "inputs"):
        name, path = _file(form, "inputs", entry)
        if inputs.setdefault(name, path) != path:
            raise SettingsError(f"two files have the name {name}; rename one", "inputs")
    return inputs


def digest_of_files(form: Form) -> str:
    """A path stays the same when somebody mends the file. Whatever cannot be read is reported later."""
    given = [*(read_script(form) or {}).values(), *read_inputs(form).values()]
    given += [Path(path)] if (path := form.text("manifest_file")) else []
    whole = hashlib.sha256()
    for each in given:
        with suppress(OSError):
            for file in filter(Path.is_file, sorted(each.iterdir()) if each.is_dir() else [each]):
                with file.open("rb") as opened:
                    whole.update(hashlib.sha256(opened.read(LARGEST_DOCUMENT)).digest())
    return whole.hexdigest()


def without_upload_paths(form: Form, field: str) -> str:
    """The field's text as it is in every retry."""
    return "\n".join(_as_option(form, entry) for entry in _entries(form, field))


def _entries(form: Form, field: str) -> list[str]:
    return [line.strip() for line in (form.text(field) or "").split("\n") if line.strip()]


def _as_option(form: Form, entry: str) -> str:
    """Rundeck has pasted the path where the field said `${file.NAME}`."""
    return next((f"option.{name}" for name, path in form.group("file").items() if path == entry), entry)


def _file(form: Form, field: str, entry: str) -> tuple[str, Path]:
    """Its name, and where it is."""
    if not (entry := _as_option(form, entry)).startswith("option."):
        return Path(entry).name, Path(entry)
    option = entry.removeprefix("option.")
    if not (path := form.context(f"file.{option}")):
        raise SettingsError(f"{entry} is not a File option for which a file was uploaded", field)
    # A browser may send the folder too, and an upload through the API need have no name.
    return PureWindowsPath(form.context(f"file.{option}.fileName")).name or option, Path(path)
