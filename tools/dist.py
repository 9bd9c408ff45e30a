"""Build the wheel, and from it the Rundeck plugin and the Airflow plugins zip."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import yaml

from tools import ROOT, archive, bundle
from tools.archive import gather, only, under, with_folders


def wheel(out: Path) -> Path:
    # From a copy: setuptools would ship whatever an earlier build left in build/.
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder)
        for name in ("core", "airflow_provider"):
            shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
        for path in map(ROOT.joinpath, ("setup.cfg", "pyproject.toml", "LICENSE", "README.md")):
            if path.exists():
                shutil.copy(path, source)
        # Without isolation, so that setuptools is the locked one: it writes its version into the wheel.
        command = [sys.executable, "-m", "build", "--wheel", "--no-isolation"]
        build = subprocess.run(command, cwd=source, capture_output=True, text=True)
        if build.returncode:
            raise SystemExit(build.stdout + build.stderr)
        (built,) = (source / "dist").iterdir()
        return archive.write(out / built.name, archive.read(built))


def rundeck_zip(wheel: Path, out: Path) -> Path:
    manifest = (ROOT / "plugin.yaml").read_bytes()
    if (declared := str(yaml.safe_load(manifest)["version"])) != _version(wheel):
        raise SystemExit(f"plugin.yaml has version {declared}, but the package has {_version(wheel)}")
    files = {
        "plugin.yaml": manifest,
        "LICENSE": (ROOT / "LICENSE").read_bytes(),
        **under("contents", gather(ROOT / "rundeck-plugin" / "contents")),
        **under("contents/lib", only("jobtrail", archive.read(wheel)) | bundle.files()),
        **under("resources", gather(ROOT / "rundeck-plugin" / "resources")),
    }
    name = f"jobtrail-rundeck-{_version(wheel)}"  # Rundeck looks for a top folder named as the zip
    return archive.write(out / f"{name}.zip", with_folders(under(name, files)))


def airflow_zip(wheel: Path, out: Path) -> Path:
    ours = archive.read(wheel)
    files = {
        **only("jobtrail", ours),
        **only("jobtrail_airflow", ours),
        **under("jobtrail_airflow/_vendor", bundle.files()),
        # The root is the user's plugins folder, so nothing of ours lies loose in it.
        "jobtrail/.airflowignore": ours["jobtrail_airflow/.airflowignore"],
        "jobtrail/LICENSE": (ROOT / "LICENSE").read_bytes(),
    }
    return archive.write(out / f"jobtrail-airflow-plugins-{_version(wheel)}.zip", with_folders(files))


def _version(wheel: Path) -> str:
    return wheel.name.split("-")[1]


def main() -> None:
    out = ROOT / "dist"
    built = wheel(out)
    for path in (built, rundeck_zip(built, out), airflow_zip(built, out)):
        print(f"{path.relative_to(ROOT)}  {path.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    main()
