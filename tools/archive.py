"""Zip files whose bytes depend on nothing but the names and contents in them."""

import stat
import zipfile
from pathlib import Path, PurePosixPath

Files = dict[str, bytes]

EPOCH = (1980, 1, 1, 0, 0, 0)  # the earliest that a zip can record
UNIX = 3


def read(path: Path) -> Files:
    with zipfile.ZipFile(path) as archive:
        return {entry.filename: archive.read(entry) for entry in archive.infolist() if not entry.is_dir()}


def write(path: Path, files: Files) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in sorted(files.items()):
            entry = zipfile.ZipInfo(name, EPOCH)
            kind = stat.S_IFDIR if entry.is_dir() else stat.S_IFREG
            permissions = 0o755 if entry.is_dir() or content.startswith(b"#!") else 0o644
            entry.create_system, entry.external_attr = UNIX, (kind | permissions) << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED if content else zipfile.ZIP_STORED)
    return path


def gather(folder: Path) -> Files:
    """The files below a folder, without what running them leaves behind."""
    found = (path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


def under(folder: str, files: Files) -> Files:
    return {f"{folder}/{name}": content for name, content in files.items()}


def only(folder: str, files: Files) -> Files:
    return {name: content for name, content in files.items() if name.startswith(f"{folder}/")}


def with_folders(files: Files) -> Files:
    """Add an entry for each folder, as `zip -r` does and some readers expect."""
    return files | {f"{folder}/": b"" for name in files for folder in PurePosixPath(name).parents[:-1]}
