from functools import partial
from itertools import count
from types import SimpleNamespace

import pytest
import yaml

from tests.controllers import Replay
from tests.e2e import operators
from tests.e2e.command import Command, role


@pytest.fixture
def command(tmp_path):
    """Starts `jobtrail` with these arguments, and sees it ended with the test."""
    started = []

    def start(*arguments, **more):
        started.append(Command(*arguments, folder=tmp_path, **more))
        return started[-1]

    yield start
    for each in started:
        each.process.kill()
        each.process.wait()


@pytest.fixture
def jobtrail(command, ns):
    """The same, in the test's namespace. `via` is anything with a kubeconfig, such as the proxy."""
    return lambda *arguments, via=ns, **more: command("--kubeconfig", via.kubeconfig, *arguments, **more)


@pytest.fixture
def run(jobtrail, tmp_path):
    """Starts `jobtrail run` on a file of these objects."""
    numbers = count()

    def start(objects, *flags, **more):
        path = tmp_path / f"objects-{next(numbers)}.yaml"
        path.write_text(yaml.safe_dump_all(objects))
        return jobtrail("run", "-f", path, *flags, **more)

    return start


@pytest.fixture
def smallest_role(ns):
    """For `via`: it may do what rbac/run.yaml allows, and no more."""
    return SimpleNamespace(kubeconfig=ns.kubeconfig_with(ns.token(role("run"))))


@pytest.fixture
def operator(cluster, ns):
    operators.install(cluster, *operators.API_VERSIONS)
    return operators.Operator(ns)


@pytest.fixture
def replay(cluster, ns):
    """Makes the stand-in for a recording, such as "mpi/success"."""
    return partial(Replay, cluster, ns)


@pytest.fixture
def manifest(ns, tmp_path):
    """Writes a Job's manifest, and returns its path."""

    def write(generated=False, **job):
        body = ns.manifest(**job)
        if generated:
            body["metadata"] = {"generateName": "nightly-"}
        (tmp_path / "job.yaml").write_text(yaml.safe_dump(body))
        return tmp_path / "job.yaml"

    return write
