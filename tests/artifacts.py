"""What `make dist` builds, as pytest fixtures."""

from collections.abc import Callable
from pathlib import Path

import pytest

from tests.support import locked
from tools import dist


@pytest.fixture(scope="session")
def build_once(tmp_path_factory: pytest.TempPathFactory, worker_id: str) -> Callable[..., Path]:
    """Call a builder from tools.dist, unless another xdist worker of this run already has."""
    base = tmp_path_factory.getbasetemp()
    shared = base if worker_id == "master" else base.parent

    def build(builder: Callable[..., Path], *inputs: Path) -> Path:
        out = shared / "dist" / builder.__name__
        with locked(out.with_suffix(".lock")):
            return next(out.glob("*"), None) or builder(*inputs, out)

    return build


@pytest.fixture(scope="session")
def wheel(build_once: Callable[..., Path]) -> Path:
    return build_once(dist.wheel)


@pytest.fixture(scope="session")
def rundeck_zip(build_once: Callable[..., Path], wheel: Path) -> Path:
    return build_once(dist.rundeck_zip, wheel)


@pytest.fixture(scope="session")
def airflow_zip(build_once: Callable[..., Path], wheel: Path) -> Path:
    return build_once(dist.airflow_zip, wheel)
