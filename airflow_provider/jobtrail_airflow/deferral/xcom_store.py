"""Where a deferral's state is kept: in XComs, the only store that a trigger can write to.

They go straight to Airflow's database, through BaseXCom. The configured XCom backend is bypassed, because
one for object storage would leave an object in its bucket for each of the many writes.
"""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from http import HTTPStatus
from typing import Any

from jobtrail import SettingsError
from jobtrail_airflow.airflow_versions import AIRFLOW_3
from jobtrail_airflow.task_try import TaskTry

if AIRFLOW_3:
    from airflow.sdk.bases.xcom import BaseXCom
    from airflow.sdk.exceptions import AirflowRuntimeError
else:
    from airflow.models.xcom import BaseXCom, XCom
    from airflow.utils.session import create_session


class Refused(SettingsError):
    """Airflow has shut this process out of the task's XComs.

    From 3.4 a trigger may write them only while its task is deferred to this triggerer, and read them only
    until a later try takes this one's place.
    """

    def __init__(self) -> None:
        super().__init__("Airflow refuses access to the task's jobtrail_* XComs")


class XComStore:
    """Texts by name, for one try of a task. Every call blocks."""

    def __init__(self, task: TaskTry) -> None:
        self._task = task

    def read(self, name: str) -> str | None:
        text: str | None
        if AIRFLOW_3:
            with _naming_refusals():
                text = BaseXCom.get_one(**self._where(name))
        else:  # in Airflow 2, even BaseXCom.get_one has the configured backend decode the row
            with create_session() as session:
                row = session.query(BaseXCom.value).filter_by(**self._where(name)).first()
            text = _decode(row) if row else None
        return text

    def write(self, name: str, text: str) -> None:
        with _naming_refusals() if AIRFLOW_3 else nullcontext():
            BaseXCom.set(value=text, **self._where(name))

    def erase(self, name: str) -> None:
        if AIRFLOW_3:
            with _naming_refusals():
                BaseXCom.delete(**self._where(name))
        else:
            with create_session() as session:
                session.query(BaseXCom).filter_by(**self._where(name)).delete()

    def _where(self, name: str) -> dict[str, Any]:
        # The key holds the try's number, so a trigger that outlives its try cannot overwrite the next try's.
        return {"key": f"jobtrail_{name}_{self._task.try_number}", **self._task.instance_key}


@contextmanager
def _naming_refusals() -> Iterator[None]:
    try:
        yield
    except AirflowRuntimeError as error:
        if (error.error.detail or {}).get("status_code") == HTTPStatus.FORBIDDEN:
            raise Refused from error
        raise


def _decode(row: Any) -> str:
    """Decode a row of Airflow 2's XCom table.

    The first release wrote through the configured backend. So a row that does not hold our JSON is taken
    for that backend's reference to it.
    """
    with suppress(ValueError):
        if isinstance(text := BaseXCom.deserialize_value(row), str) and text.startswith('{"version":'):
            return text
    return str(XCom.deserialize_value(row))
