"""Resolve requirements/bundle.in anew, and write the hash of one wheel for each package."""

import subprocess
import sys
import tempfile
from pathlib import Path

from tools import bundle

HEADER = "# Written by `make lock`. Each hash names the one wheel that the zips are built from.\n"


def resolve() -> list[str]:
    """One version of each package for every Python. Markers go: a zip cannot know who will run it."""
    uv = [sys.executable, "-m", "uv", "pip", "compile", "--quiet", "--no-header", "--no-annotate"]
    every_python = ["--universal", f"--python-version={bundle.OLDEST_PYTHON}", "--fork-strategy=fewest"]
    resolved = subprocess.check_output([*uv, *every_python, bundle.LOCK.with_suffix(".in")], text=True)
    pins = [line.partition(";")[0].strip() for line in resolved.splitlines()]
    if len({pin.partition("==")[0] for pin in pins}) < len(pins):
        raise SystemExit(f"no single set of versions suits every Python; narrow bundle.in:\n{resolved}")
    return pins


def locked(pin: str) -> str:
    with tempfile.TemporaryDirectory() as folder:
        bundle.download(Path(folder), bundle.SOME_PLATFORM if pin.startswith("pyyaml==") else "any", pin)
        (wheel,) = Path(folder).iterdir()
        return f"{pin} --hash=sha256:{bundle.sha256(wheel)}\n"


if __name__ == "__main__":
    bundle.LOCK.write_text(HEADER + "".join(map(locked, resolve())))
