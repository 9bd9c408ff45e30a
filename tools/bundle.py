"""The dependencies that both zips carry: locked, pure Python, and with their licences."""

import hashlib
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from tools import CACHE, ROOT, archive
from tools.archive import Files

LOCK = ROOT / "requirements" / "bundle.txt"
OLDEST_PYTHON = "3.10"
# PyYAML publishes no pure wheel but works without its extension, so any one platform's wheel will do.
SOME_PLATFORM = "manylinux2014_x86_64"

LICENCE = re.compile(r"\.dist-info/(.*/)?(licen[cs]e|copying)[^/]*$", re.IGNORECASE)
LEFT_OUT = re.compile(
    r"""
      \.(so|pyd|c|h|pyx|pxd|pxi|pyi)$          # extensions, their sources, and stubs
    | ^_yaml/ | \.libs/
    | (^|/)(e2e_test|tests?)/ | _test\.py$
    | ^kubernetes/aio/                         # half of the package; we use only the blocking loader
    | ^[^/]+\.data/                            # scripts
    | \.dist-info/(RECORD|WHEEL)$              # no longer true, once the above is gone
    """,
    re.VERBOSE,
)


def files() -> Files:
    bundle: Files = {}
    for wheel in _wheels():
        content = archive.read(wheel)
        if not any(map(LICENCE.search, content)):
            raise SystemExit(f"{wheel.name} has no licence file, so it cannot be redistributed")
        bundle |= {name: data for name, data in content.items() if not LEFT_OUT.search(name)}
    return bundle


def download(folder: Path, platform: str, *requirements: str) -> None:
    """Fetch the same wheels whichever machine and Python run this."""
    target = [f"--platform={platform}", f"--python-version={OLDEST_PYTHON}", "--implementation=cp"]
    pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps", "--only-binary=:all:"]
    subprocess.run([*pip, *target, f"--dest={folder}", *requirements], check=True)


def sha256(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _wheels() -> list[Path]:
    """Cached under their hashes, and checked against them at each use."""
    cache = CACHE / "wheels"
    hashes = re.findall(r"--hash=sha256:(\w+)", LOCK.read_text())

    def cached(digest: str) -> Path | None:
        return next((wheel for wheel in (cache / digest).glob("*.whl") if sha256(wheel) == digest), None)

    if not all(map(cached, hashes)):
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as fresh:
            download(Path(fresh), SOME_PLATFORM, "--require-hashes", f"--requirement={LOCK}")
            for wheel in Path(fresh).iterdir():
                home = cache / sha256(wheel)
                home.mkdir(exist_ok=True)
                wheel.replace(home / wheel.name)
    return [wheel for digest in hashes for wheel in (cache / digest).glob("*.whl")]
