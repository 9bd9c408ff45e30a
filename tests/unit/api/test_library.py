"""The library against a small server on loopback: what needs real sockets, threads or processes."""

import asyncio
import copy
import errno
import gc
import itertools
import json
import logging
import pickle
import sys
import threading
import time

import aiohttp
import pytest

import jobtrail
from jobtrail import Checkpoint, Connection, Lines, SettingsError, Submission
from jobtrail.kube import slicing
from jobtrail.kube.auth.kubeconfig import Profile
from jobtrail.kube.client import Client
from jobtrail.model.checkpoint_format import encode
from jobtrail.model.state import Target, WaitState, WorkloadState
from tests.unit.mock_cluster import mock_cluster


@pytest.fixture
def cluster():
    with mock_cluster() as started:
        yield started


def connection(cluster):
    return Connection(server=cluster.url, token="t", verify_tls=False)


def checkpoint_at(target):
    return Checkpoint.loads(encode(WaitState((WorkloadState(target),))))


def checkpoint_of_work(cluster):
    checkpoint = Checkpoint()
    with jobtrail.updates("work", connection=connection(cluster), checkpoint=checkpoint) as updates:
        next(update for update in updates if isinstance(update, Lines))
    return checkpoint


async def test_the_callers_own_os_error_is_not_taken_for_the_clusters(cluster):
    client = Client(Connection(), Profile({"server": cluster.url, "insecure-skip-tls-verify": True}, {}))
    with pytest.raises(OSError, match="full"):
        async with client.open("GET", "/work"):
            raise OSError(errno.ENOSPC, "full")
    await client.close()


async def test_aiohttps_parser_is_fed_in_slices_and_a_change_of_its_private_name_is_noticed(caplog):
    async with aiohttp.TCPConnector() as connector:
        slicing.parse_in_slices(connector)
        assert (connector._factory.func.__name__, caplog.text) == ("Slicing", "")
        del connector._factory
        slicing.parse_in_slices(connector)
        assert not hasattr(connector, "_factory")
    assert "loud logs may be read slowly" in caplog.text


def test_a_slow_credential_plugin_does_not_use_up_the_time_for_giving_up(cluster, monkeypatch):
    checkpoint, credential = checkpoint_of_work(cluster), json.dumps({"status": {"token": "t"}})
    plugin = {
        "command": sys.executable,
        "args": ["-Sc", f"import time; time.sleep(1.2); print({credential!r})"],
    }
    config = {
        "current-context": "a",
        "contexts": [{"name": "a", "context": {"cluster": "a", "user": "a"}}],
        "clusters": [{"name": "a", "cluster": {"server": cluster.url}}],
        "users": [{"name": "a", "user": {"exec": plugin}}],
    }
    monkeypatch.setattr("jobtrail.lifecycle.budget.CLEAN_UP_AFTER_CANCEL", 1)
    slow = Connection(kubeconfig_text=json.dumps(config))
    outcome = asyncio.run(jobtrail.give_up(checkpoint, connection=slow, on_give_up="delete"))
    assert (outcome.fate, cluster.deleted) == ("deleted", True)


@pytest.mark.parametrize(
    ("target", "settings"),
    [
        ("other", {}),
        ("pod/work", {}),
        ("work", {"kind": "pod"}),
        ("work", {"namespace": "elsewhere"}),
        (Submission({"metadata": {"generateName": "other-"}, "spec": {}}), {}),
    ],
)
def test_a_checkpoint_of_another_workload_is_refused(cluster, target, settings):
    with pytest.raises(SettingsError, match="checkpoint: is of job/work in default, not "):
        jobtrail.wait(
            target, connection=connection(cluster), checkpoint=checkpoint_of_work(cluster), **settings
        )


def test_a_blocking_waits_checkpoint_is_dumped_between_two_of_its_steps(cluster):
    checkpoint, order, in_a_step = Checkpoint(), [], threading.Event()

    def slow_step():
        """The wait asks this on its own thread."""
        in_a_step.set()
        time.sleep(0.1)
        order.append("step")

    settings = {"connection": connection(cluster), "checkpoint": checkpoint, "output_error": slow_step}
    with jobtrail.updates("work", **settings) as updates:
        next(update for update in updates if isinstance(update, Lines))
        cluster.finish()
        reader = threading.Thread(target=lambda: list(updates))
        reader.start()
        assert in_a_step.wait(10)
        checkpoint.dumps()
        order.append("dumps")
        reader.join()
    assert order[0] == "step"


def test_a_reader_that_raises_is_told_of_the_job_that_is_left(cluster, caplog):
    def fail(_update):
        raise OSError("no room")

    with caplog.at_level(logging.WARNING), pytest.raises(OSError, match="no room"):
        jobtrail.wait("work", connection=connection(cluster), on_update=fail)
    assert "kubectl -n default delete job work" in caplog.text


def test_explain_does_not_call_a_job_running_when_it_cannot_list_the_pods(cluster):
    cluster.failing = "pods"
    explanation = jobtrail.explain("work", connection=connection(cluster))
    assert explanation.state == "pending"
    assert "its pods cannot be listed, so no cause can be told: etcd is away" in explanation.details[-1]


def test_an_interrupt_at_any_step_on_the_way_to_the_next_update_still_gives_the_outcome(cluster, request):
    """Python runs a signal's handler as a function begins, and as a built-in returns."""
    gc.disable()  # it could run another test's finalizer here, and Python drops what those raise
    request.addfinalizer(gc.enable)

    def is_interrupted_at(step):
        told, steps = [], itertools.count()

        def profile(frame, event, _):
            is_ours = frame.f_code.co_filename == __file__
            if event in ("call", "c_return") and not is_ours and next(steps) == step:
                raise KeyboardInterrupt

        def on_update(update):
            told.append(update)
            if len(told) == 1:
                sys.setprofile(profile)
            elif sys.getprofile():
                sys.setprofile(None)
                raise LookupError("the next update has come")

        with pytest.raises((KeyboardInterrupt, LookupError)) as raised:
            jobtrail.wait("work", connection=connection(cluster), on_update=on_update)
        assert raised.type is LookupError or told[-1].status == "interrupted"
        return raised.type is KeyboardInterrupt

    assert next(step for step in itertools.count() if not is_interrupted_at(step)) > 10


@pytest.mark.parametrize(
    "duplicate", [copy.copy, copy.deepcopy, lambda each: pickle.loads(pickle.dumps(each))]
)
def test_a_copy_of_a_running_waits_checkpoint_stays_where_it_was(cluster, duplicate):
    checkpoint = Checkpoint()
    with jobtrail.updates("work", connection=connection(cluster), checkpoint=checkpoint) as updates:
        next(update for update in updates if isinstance(update, Lines))
        copied = duplicate(checkpoint)
        cluster.finish()
        list(updates)
    assert [bool(json.loads(each.dumps())["verdict"]) for each in (copied, checkpoint)] == [False, True]


async def test_cleaning_up_keeps_a_failed_job_even_with_a_checkpoint_from_before_its_verdict(cluster):
    cluster.finish(exit_code=1)
    before, settings = (
        checkpoint_at(Target("Job", "work", "default", "job", submitted=True)),
        {"connection": connection(cluster)},
    )
    *_, observed = [update async for update in jobtrail.observe(copy.copy(before), **settings)]
    outcome = await jobtrail.clean_up(before, observed, **settings)
    assert (outcome.status, outcome.fate, cluster.deleted) == ("failed", "kept", False)


async def test_a_checkpoint_that_has_no_uid_yet_still_says_which_namespace(cluster):
    cluster.finish()
    updates = jobtrail.observe(checkpoint_at(Target("Job", "work", "etl")), connection=connection(cluster))
    assert [update async for update in updates][-1].namespace == "etl"


async def test_a_cron_job_whose_run_is_not_found_yet_is_not_taken_for_a_job_of_its_name(cluster):
    cluster.finish()
    checkpoint = checkpoint_at(Target("Job", "work", "default", cron_job="work"))
    updates = jobtrail.observe(checkpoint, connection=connection(cluster), appear_timeout=0)
    *_, outcome = [update async for update in updates]
    assert (outcome.status, outcome.summary) == ("gone", "cronjob/work has no run in default")
