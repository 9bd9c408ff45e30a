"""The files that `make dist` builds. These tests need no cluster."""

import fnmatch
import re
import shutil
import subprocess
import sys
from pathlib import PurePosixPath

import pytest

from tools import ROOT, archive, bundle, dist


def test_a_second_build_has_the_same_bytes(wheel, rundeck_zip, airflow_zip, tmp_path):
    again = dist.wheel(tmp_path)
    rebuilt = [again, dist.rundeck_zip(again, tmp_path), dist.airflow_zip(again, tmp_path)]
    assert list(map(bundle.sha256, rebuilt)) == list(map(bundle.sha256, [wheel, rundeck_zip, airflow_zip]))


@pytest.mark.parametrize("source", ["core", "airflow_provider"])
def test_the_wheel_lacks_no_source_file(wheel, source):
    assert set(archive.gather(ROOT / source)) <= set(archive.read(wheel))


def test_the_zips_hold_nothing_compiled(rundeck_zip, airflow_zip):
    for path in (rundeck_zip, airflow_zip):
        assert not [name for name, content in archive.read(path).items() if content.startswith(b"\x7fELF")]


def test_every_dependency_brings_its_licence(rundeck_zip):
    licensed = {
        name.partition(".dist-info")[0] for name in archive.read(rundeck_zip) if bundle.LICENCE.search(name)
    }
    assert len(licensed) == bundle.LOCK.read_text().count("--hash")


def test_the_rundeck_zip_needs_nothing_installed(rundeck_zip, tmp_path):
    shutil.unpack_archive(rundeck_zip, tmp_path)
    lib = tmp_path / rundeck_zip.stem / "contents" / "lib"
    script = "import sys; sys.path.insert(0, '.'); import aiohttp, jobtrail, kubernetes.config, yaml"
    subprocess.run([sys.executable, "-I", "-S", "-c", script], cwd=lib, check=True)


def test_a_plugin_manifest_of_another_version_is_refused(tmp_path):
    with pytest.raises(SystemExit, match=r"but the package has 99\.0"):
        dist.rundeck_zip(tmp_path / "jobtrail-99.0-py3-none-any.whl", tmp_path)


@pytest.mark.parametrize(
    "matches", [re.search, lambda glob, part: fnmatch.fnmatchcase(part, glob)], ids=["regexp", "glob"]
)
def test_airflow_is_told_to_execute_no_file_of_the_zip(airflow_zip, matches):
    files = archive.read(airflow_zip)
    for name in fnmatch.filter(files, "*.py"):
        package, *parts = PurePosixPath(name).parts
        lines = files[f"{package}/.airflowignore"].decode().splitlines()
        patterns = [line for line in lines if not line.startswith("#")]
        assert any(matches(pattern, part) for pattern in patterns for part in parts), name
