"""Record what a commit stores and makes public: python -m tests.release.record COMMIT"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path

from tests.cluster import running
from tests.release.recorded import DATA
from tests.release.source import Source, unpack
from tests.support import ROOT


def record(source: Source) -> dict[str, object]:
    """The content of each file, by its name."""
    os.environ.update(source.environment)
    sys.path[:0] = source.import_paths
    # Imported only now, so that their `import jobtrail` finds the release.
    from tests.release.recording import checkpoints, commands, heals, interface, jobs, rules, rundeck

    files = interface.record(source)
    cases = checkpoints.CASES | commands.CASES | jobs.CASES | rules.CASES | rundeck.cases(source)
    if import_module("jobtrail").__version__ != "0.1.0":
        cases = heals.CASES | jobs.SINCE_0_2 | rundeck.cases_since_0_2(source) | cases
    with running() as cluster, ThreadPoolExecutor(4) as pool:

        def in_a_namespace(case):
            with cluster.namespace() as ns:
                return case(cluster, ns)

        files |= dict(zip(cases, pool.map(in_a_namespace, cases.values()), strict=True))
        private = (cluster.token, cluster.server, str(ROOT), str(Path.home()), f"{tempfile.gettempdir()}/")
    leaking = [
        name for name, content in files.items() if any(each in json.dumps(content) for each in private)
    ]
    if leaking:
        raise RuntimeError(f"a token, an address or a path of this machine is in {', '.join(leaking)}")
    return files


def compact(value: object, indent: str = "") -> str:
    """JSON in which whatever is short, and each object of the cluster, takes one line."""
    line, inner = json.dumps(value, separators=(",", ":")), indent + " "
    if len(line) > 100 and isinstance(value, dict) and "metadata" not in value:
        entries = (f"{inner}{json.dumps(key)}: {compact(each, inner)}" for key, each in value.items())
        return "{\n" + ",\n".join(entries) + f"\n{indent}}}"
    if len(line) > 100 and isinstance(value, list):
        return "[\n" + ",\n".join(inner + compact(each, inner) for each in value) + f"\n{indent}]"
    return line


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tests.release.record", description=__doc__)
    parser.add_argument("commit")
    resolve = ["git", "rev-parse", "--short=7", f"{parser.parse_args().commit}^{{commit}}"]
    commit = subprocess.check_output(resolve, cwd=ROOT, text=True).strip()
    with tempfile.TemporaryDirectory() as folder:
        files = record(unpack(commit, Path(folder)))
    shutil.rmtree(DATA / commit, ignore_errors=True)
    for name, content in files.items():
        path = DATA / commit / f"{name}.json"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(compact(content) + "\n")
    print(f"wrote {len(files)} files to {(DATA / commit).relative_to(ROOT)}")


if __name__ == "__main__":
    main()
