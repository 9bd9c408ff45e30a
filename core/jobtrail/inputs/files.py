"""Reading the files that users name. Any of them may be endless, or a pipe that never delivers."""

import os
from pathlib import Path

from jobtrail.model.errors import SettingsError
from jobtrail.model.sizes import LARGEST_DOCUMENT, too_large
from jobtrail.model.text import is_inline

_LONGEST_SHOWN = 400


def read_file(path: Path, option: str, limit: int, *, name_path: bool = True) -> bytes:
    """This blocks. A path from a kubeconfig is not to be named: it may be a key under the wrong field."""
    try:
        with Path(absolute(str(path))).open("rb") as file:
            data = file.read(limit + 1)
    except (OSError, ValueError) as error:
        why = getattr(error, "strerror", "it is not a valid path")
        what = shown_path(str(path)) if name_path else "the file that it names"
        raise SettingsError(f"{what} cannot be read: {why}", option) from None
    if len(data) > limit:
        raise SettingsError(too_large(limit), option)
    return data


def shown_path(path: str) -> str:
    """People put a file's contents, plain or in base64, where its path belongs."""
    if is_inline(path) or len(path) > _LONGEST_SHOWN:
        return "the path (which looks like a file's contents)"
    return path


def absolute(path: str) -> str:
    # Unlike pathlib's, this `expanduser` leaves alone a ~name that is nobody's.
    return str(Path(os.path.expanduser(path.strip())).absolute())  # noqa: PTH111


def text_or_file(text: str, option: str) -> str | bytes:
    return read_file(Path(text.strip()), option, LARGEST_DOCUMENT) if is_a_path(text) else text


def is_a_path(text: str) -> bool:
    return bool(text.strip()) and len(text) <= LARGEST_DOCUMENT and not is_inline(text)
