"""What can be checked in Airflow's Python without running a task."""

import json

import pytest

from jobtrail.hosts import options_for

pytestmark = pytest.mark.side_by_side


def test_airflow_lists_the_provider(stage):
    printed = stage.airflow.deployment.run("-m", "airflow", "providers", "list", "--output=json")
    assert "jobtrail" in [provider["package_name"] for provider in json.loads(printed.splitlines()[-1])]


def test_parsing_a_dag_imports_no_client(stage):
    program = """
import runpy, sys
runpy.run_path("dags/jobtrail_example.py")
found = [name for name in ("aiohttp", "kubernetes", "jobtrail.lifecycle") if name in sys.modules]
"""
    assert stage.evaluate(program) == []


def test_each_option_is_a_templated_argument_that_default_args_can_set(stage):
    waits, runs = list(options_for("wait")), list(options_for("run"))
    program = f"""
from jobtrail_airflow import RunJobOperator, WaitJobOperator
found = []
for kind, names in ((WaitJobOperator, {waits}), (RunJobOperator, {runs})):
    given = dict(name="x", image="x", **{{name: name for name in names}})
    task = kind(task_id="task", default_args=given)
    found += [name for name in names if getattr(task, name) != name or name not in task.template_fields]
"""
    assert stage.evaluate(program) == []


def test_a_task_can_be_mapped_over_each_option(stage):
    program = """
from airflow import DAG
from jobtrail.hosts import options_for
from jobtrail_airflow import RunJobOperator, WaitJobOperator
with DAG("mapped", schedule=None) as dag:
    for kind, mode in ((WaitJobOperator, "wait"), (RunJobOperator, "run")):
        for name in options_for(mode):
            kind.partial(task_id=f"{mode}-{name}").expand(**{name: ["a", "b"]})
found = dag.task_ids
"""
    assert stage.evaluate(program) == [
        f"{mode}-{name}" for mode in ("wait", "run") for name in options_for(mode)
    ]


def test_default_args_for_other_operators_do_not_change_a_manifest(stage):
    program = """
from jobtrail_airflow import RunJobOperator
task = RunJobOperator(task_id="task", job="x", default_args=dict(image="i", command="c", env={"A": "b"}))
found = [task.image, task.command, task.env]
"""
    assert stage.evaluate(program) == [None, None, None]


def test_the_connections_extras_are_read_as_the_kubernetes_hook_reads_them(stage):
    def config(server):
        contexts, clusters = (
            [{"name": "a", "context": {"cluster": "a"}}],
            [{"name": "a", "cluster": {"server": server}}],
        )
        return {"current-context": "a", "contexts": contexts, "clusters": clusters}

    file = stage.ns.kubeconfig_with(server="https://127.0.0.1:1")
    cases = [
        ({"kube_config_path": "/a", "cluster_context": "c", "disable_verify_ssl": "true"}, {}),
        (
            {
                "extra__kubernetes__in_cluster": True,
                "extra__kubernetes__namespace": "old",
                "namespace": "new",
            },
            {},
        ),
        ({"kube_config": {"kind": "Config"}, "in_cluster": False}, {}),
        (
            {"in_cluster": True, "cluster_context": "c"},
            {"conn_id": "kubernetes_default", "config_file": "/b", "context": "d"},
        ),
        ({"kube_config": config("https://127.0.0.1:1/")}, {"config_file": str(file)}),
        ({"kube_config": config("https://127.0.0.1:2")}, {"config_file": str(file)}),
        ({"in_cluster": True, "kube_config_path": "/a"}, {}),
    ]
    program = f"""
import json, os
from jobtrail import Connection, SettingsError
from jobtrail_airflow.connection import ConnectionSettings
found = []
for number, (extras, arguments) in enumerate({cases}):
    conn_id = arguments.pop("conn_id", f"c{{number}}")
    os.environ[f"AIRFLOW_CONN_{{conn_id.upper()}}"] = json.dumps(dict(conn_type="kubernetes", extra=extras))
    try:
        made = vars(ConnectionSettings(conn_id=conn_id, **arguments).resolve())
        found.append({{k: v for k, v in made.items() if v != vars(Connection())[k] and k != "trust_hint"}})
    except SettingsError as error:
        found.append(str(error))
"""
    assert stage.evaluate(program) == [
        {"kubeconfig": "/a", "context": "c", "verify_tls": False},
        {"in_cluster": True, "namespace": "new"},
        {"kubeconfig_text": '{"kind": "Config"}'},
        {"kubeconfig": "/b", "context": "d"},
        {"kubeconfig": str(file)},
        (
            "two clusters are named: https://127.0.0.1:1 by config_file, and https://127.0.0.1:2 by the "
            "connection 'c5'; remove the one that you do not mean"
        ),
        "set only one of in_cluster, kube_config and kube_config_path in connection 'c6'",
    ]


def test_without_a_fernet_key_only_a_task_that_knows_no_secret_may_defer(stage):
    program = """
import os
os.environ["AIRFLOW__CORE__FERNET_KEY"] = ""
from jobtrail import SettingsError
from jobtrail_airflow import airflow_versions
from jobtrail_airflow.deferral import secrets
found = [secrets.encrypt_masked([])]
airflow_versions.mask_secret("hunter2")
try:
    found.append(secrets.encrypt_masked([]))
except SettingsError as error:
    found.append(error.option)
"""
    assert stage.evaluate(program) == ["", "[core] fernet_key"]


def test_a_secret_that_was_not_sealed_is_masked_before_it_is_stored(stage):
    program = """
from jobtrail_airflow import airflow_versions
from jobtrail_airflow.deferral import secrets
airflow_versions.mask_secret("hunter2")
found = secrets.masker(secrets.encrypt_masked(except_for=["hunter2"]))("it is hunter2.")
"""
    assert stage.evaluate(program) == "it is ***."


def test_a_record_has_arrived_once_it_is_read_however_much_other_triggers_write(stage):
    program = """
import asyncio, socket, structlog, time
from jobtrail_airflow.deferral.throttle import LogThrottle
ours, supervisors = socket.socketpair()
structlog.configure(logger_factory=structlog.BytesLoggerFactory(ours.makefile("wb", buffering=0)))

def record():
    ours.send(b"x" * 1000)
    return "x" * 1000

async def main():
    throttle, now = LogThrottle(), time.monotonic
    await throttle.write(record, now())
    position = throttle.position
    yield await throttle.wait_until_read(position, now())
    for _ in range(10):
        await throttle.write(record, now())
    yield await throttle.wait_until_read(position, now())
    supervisors.recv(9000)
    yield await throttle.wait_until_read(position, now())
    yield await throttle.wait_until_read(throttle.position, now())

async def collect():
    return [each async for each in main()]
found = asyncio.run(collect())
"""
    assert stage.evaluate(program) == [False, False, True, False]


def test_labels_have_the_values_that_the_official_operator_gives_them(stage):
    texts = ["plain", "scheduled__2027-01-15T08:00:00+00:00", "a" * 70, "_group.task_", "täsk 1"]
    program = f"""
from airflow.providers.cncf.kubernetes.pod_generator import make_safe_label_value
from jobtrail_airflow.task_try import TaskTry
tries = [TaskTry(dag_id="d", run_id=text, task_id="t", map_index=3, try_number=1) for text in {texts}]
found = [[each.labels["run_id"] for each in tries], [make_safe_label_value(text) for text in {texts}]]
"""
    ours, theirs = stage.evaluate(program)
    assert ours == theirs


def test_without_the_kubernetes_provider_the_import_says_what_to_install(stage):
    program = """
import importlib, sys
sys.modules["airflow.providers.cncf.kubernetes.callbacks"] = None
found = []
for name in ("compat", "decorators"):
    try:
        importlib.import_module(f"jobtrail_airflow.{name}")
    except ImportError as error:
        found.append("pip install 'apache-airflow-providers-cncf-kubernetes" in str(error))
"""
    assert stage.evaluate(program) == [True, True]


def test_a_level_is_found_behind_a_time(stage):
    levels = {
        "2026-12-30 04:00:06,000 ERROR boom": 40,
        "2026-12-30 04:00:06,000 - WARNING - slow": 30,
        "[2026-12-30T04:00:06.000+0000] [error] boom": 40,
        "2026/12/30 04:00:06 WARN slow": 30,
        "2026-12-30T04:00:06Z | CRITICAL | boom": 50,
        "2026-12-30 04:00:06 Errors: 0": 20,
        "2026-12-30 04:00:06 no ERROR here": 20,
    }
    program = f"""
from jobtrail_airflow.task_log import PodStyle
found = {{line: PodStyle(False).entry("c", line.encode(), line).level for line in {list(levels)}}}
"""
    assert stage.evaluate(program) == levels


@pytest.mark.parametrize("is_exempt", [True, False])
def test_the_pod_operator_uses_a_proxy_only_where_its_own_client_does(stage, is_exempt):
    program = f"""
import json, os
os.environ.update(HTTPS_PROXY="http://127.0.0.1:9", NO_PROXY="127.0.0.1" if {is_exempt} else "")
from jobtrail_airflow.compat import KubernetesPodOperator
from jobtrail_airflow.compat.login import connection_of
task = KubernetesPodOperator(task_id="t", kubernetes_conn_id=None, config_file={str(stage.ns.kubeconfig)!r})
found = json.loads(connection_of(task).kubeconfig_text)["clusters"][0]["cluster"]["proxy-url"]
"""
    assert stage.evaluate(program) == (None if is_exempt else "http://127.0.0.1:9")


def test_any_remote_log_that_is_not_streamed_is_lost_with_its_triggerer(stage):
    program = """
import os, types
from unittest.mock import patch
from jobtrail_airflow.deferral.remote_logs import stopped_triggerer_loses_its_log
found = [stopped_triggerer_loses_its_log()]
os.environ["AIRFLOW__LOGGING__REMOTE_LOGGING"] = "true"
for processors in ((), (print,)):  # as Elasticsearch's and CloudWatch's have them
    handler = types.SimpleNamespace(processors=processors)
    with patch("airflow.sdk.log.load_remote_log_handler", lambda: handler):
        found.append(stopped_triggerer_loses_its_log())
"""
    assert stage.evaluate(program) == [False, True, False]


def test_a_hook_reads_back_the_connection_that_a_pod_is_given_and_bad_arguments_are_named(stage):
    program = """
import json, os
from airflow.sdk import DAG, BaseHook
from jobtrail import SettingsError
from jobtrail_airflow import RunJobOperator
from jobtrail_airflow.pod_secrets import PodSecrets

def variables(**arguments):
    try:
        with DAG("dag"):
            return PodSecrets.of(RunJobOperator(task_id="task", **arguments), {}).variables
    except SettingsError as error:
        return str(error)

odd = dict(conn_type="http", host="https://a/b?c", password="p w\\n'ü", extra={"n": 1, "deep": {"a": []}})
os.environ["AIRFLOW_CONN_ODD"] = json.dumps(odd)
os.environ["AIRFLOW_CONN_COPY"] = variables(connections="odd")["AIRFLOW_CONN_ODD"]
copy = BaseHook.get_connection("copy")
found = [
    odd == dict(conn_type=copy.conn_type, host=copy.host, password=copy.password, extra=copy.extra_dejson),
    variables(connections=[7]),
    variables(secret_env=["A=b"]),
    variables(secret_env={"A": "{{ nothing }}"}),
]
"""
    assert stage.evaluate(program) == [
        True,
        "connections: must be a list of connections' ids",
        "secret_env: must be a dict from names to text, which may be a template",
        "secret_env: cannot be rendered: 'nothing' is undefined",
    ]
