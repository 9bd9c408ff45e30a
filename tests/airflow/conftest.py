"""The Airflows that the tests share, and the means to run tests side by side on one."""

from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import takewhile

import pytest

from tests.airflow.api import Airflow
from tests.airflow.deployment import SLOW_IMPORTS, Deployment
from tests.airflow.environments import CNCF, WITH_CNCF
from tests.airflow.stage import DAGS, EXAMPLES, Stage
from tests.cluster import Cluster

_AT_ONCE = 14
_started = pytest.StashKey[Future[None]]()


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "side_by_side: runs at the same time as its neighbours, on one Airflow"
    )


@pytest.fixture(scope="package")
def airflow(
    request: pytest.FixtureRequest, cluster: Cluster, tmp_path_factory: pytest.TempPathFactory
) -> Iterator[Airflow]:
    """Airflow 3 with the wheel and the Kubernetes provider; or a given environment, with the zip."""
    environment = getattr(request, "param", WITH_CNCF)
    dags = [DAGS / "cases.py", *(path for path in DAGS.glob("*.*") if path.suffix != ".py")]
    if environment is WITH_CNCF:
        dags += [DAGS / "compat_cases.py", *EXAMPLES.glob("*.py")]
    if CNCF in environment.beside:
        dags += [*DAGS.glob("pod_*.py"), DAGS / "spark_cases.py"]
        cluster.push_python()
    with Deployment(environment, tmp_path_factory.mktemp("airflow"), dags) as deployment:
        if environment is WITH_CNCF:
            deployment.install_wheel(request.getfixturevalue("wheel"))
            deployment.preload(*SLOW_IMPORTS)
        else:
            deployment.install_zip(request.getfixturevalue("airflow_zip"))
        deployment.start()
        yield Airflow(deployment, cluster.kubeconfig)


@pytest.fixture
def stage(airflow: Airflow, cluster: Cluster) -> Iterator[Stage]:
    with cluster.namespace() as ns:
        yield Stage(airflow, cluster, ns)


@pytest.hookimpl(tryfirst=True)
def pytest_pyfunc_call(pyfuncitem: pytest.Function) -> bool | None:
    """The first `side_by_side` test starts those that follow it. Each then waits for its own result.

    They mostly wait, and pytest-xdist would start an Airflow for each worker.
    """
    if not pyfuncitem.get_closest_marker("side_by_side"):
        return None
    if _started not in pyfuncitem.stash:
        stage = pyfuncitem.funcargs["stage"]
        threads = ThreadPoolExecutor(_AT_ONCE)
        for item in _company(pyfuncitem):
            item.stash[_started] = threads.submit(_perform, item, stage.airflow, stage.cluster)
        threads.shutdown(wait=False)
    pyfuncitem.stash[_started].result()
    return True


def _company(leader: pytest.Function) -> Iterator[pytest.Function]:
    items = leader.session.items
    return takewhile(lambda item: _batch(item) == _batch(leader), items[items.index(leader) :])


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items: list[pytest.Item]) -> None:
    """Each Airflow starts once, and its `side_by_side` tests are neighbours, whichever files they are in."""
    places = [place for place, item in enumerate(items) if item.path.is_relative_to(DAGS.parent)]
    for place, item in zip(places, sorted((items[place] for place in places), key=_batch), strict=True):
        items[place] = item


def _batch(item: pytest.Item) -> tuple[str, str, bool]:
    own_fixture = item.module.__name__ if hasattr(item.module, "airflow") else ""
    return own_fixture, repr(_parameters(item).get("airflow")), not item.get_closest_marker("side_by_side")


def _perform(item: pytest.Function, airflow: Airflow, cluster: Cluster) -> None:
    parameters = {name: value for name, value in _parameters(item).items() if name != "airflow"}
    with cluster.namespace() as ns:
        item.function(stage=Stage(airflow, cluster, ns), **parameters)


def _parameters(item: pytest.Item) -> dict[str, object]:
    return item.callspec.params if hasattr(item, "callspec") else {}
