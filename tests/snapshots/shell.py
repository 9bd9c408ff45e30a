"""A shell on the simulated cluster: the command's own parser and console, on virtual time."""

import asyncio
import io
import os
import random
import shlex
from functools import partial
from types import SimpleNamespace
from unittest.mock import patch

import aiohttp

import jobtrail
from jobtrail.api.explain import explain_once
from jobtrail.cli import console
from jobtrail.cli.arguments import parse
from jobtrail.model.options import OPTIONS
from tests.simulation.clock import virtual_loop
from tests.simulation.cluster import Cluster
from tests.simulation.network import Network, Session
from tests.simulation.scenario import FOR_GOOD

_CONNECTION = jobtrail.Connection(server="https://process-0", token="t", verify_tls=False)


class _NoDelay(random.Random):
    """Each delay is the least that it can be, so that a further request changes no time that is shown."""

    def uniform(self, least, _most):
        return least


class Shell:
    def __init__(self):
        self.screen = io.BytesIO()
        self.cluster = Cluster(lambda pod, _: self._program(pod), _NoDelay(0))
        self.manifest = None  # whatever file `-f` names
        self._program = None

    def given(self, manifest, program):
        """`program` is what each container does, or a function of the pod that says so."""
        self.manifest, self._program = manifest, program if callable(program) else lambda _: program

    def create(self):
        """As somebody else would, with kubectl."""
        self.cluster.server.handle("POST", "/namespaces/etl/jobs", {}, self.manifest)

    def lose_the_secret(self):
        """The kubelet says so in an event at each try."""
        store, said = self.cluster.store, 'Error: secret "db" not found'
        self.cluster.kubelet.secret_missing_until = FOR_GOOD

        def complain():
            for pod in store.objects["pods"].values():
                store.add_event(pod, "Failed", said, "Warning", container="main")
            self.cluster.agenda.after(12, complain)

        self.cluster.agenda.after(0.5, complain)

    def evict_after(self, seconds):
        kubelet = self.cluster.kubelet
        self.cluster.agenda.after(seconds, lambda: kubelet.evict(kubelet.running()[0].pod))

    async def __call__(self, command, *, interrupt_after=None):
        self.screen.write(b"\n" * bool(self.screen.tell()) + f"$ {command}\n".encode())
        given, cancel = parse(shlex.split(command)[1:]), asyncio.Event()
        settings = {name: value for name, value in given.items() if name in OPTIONS}
        settings |= {"connection": _CONNECTION, "namespace": "etl"}
        if given["command"] == "explain":
            explanation = await explain_once(given["name"], settings)
            self.screen.write("\n".join([*explanation.report(), ""]).encode())
            return
        if interrupt_after:
            asyncio.get_running_loop().call_later(interrupt_after, cancel.set)
        target = given["name"] if given["command"] == "wait" else self._submission(given["run_id"])
        shown = console.Console()
        async for update in jobtrail.follow(target, cancel=cancel, **settings):
            shown.show(update)

    def _submission(self, run_id):
        return jobtrail.Submission(self.manifest, run_id) if run_id else jobtrail.Submission(self.manifest)

    def _serve(self, _process, request):
        return self.cluster.server.handle(request.method, request.path, request.params, request.body)


def transcript(story):
    shell, process = Shell(), SimpleNamespace(killed=False, requests=0, heard=[], denied=set())
    random.seed(0)  # jobtrail's own jitter
    with virtual_loop(shell.cluster.agenda) as loop:
        network = Network(loop, (), _NoDelay(), lambda _: None, shell._serve)
        with (
            patch.object(aiohttp, "ClientSession", partial(Session, network, [process])),
            patch.multiple(console, stdout=shell.screen, stderr=shell.screen),
            patch.dict(os.environ, TERM="dumb"),
        ):
            loop.run_until_complete(story(shell))
    return shell.screen.getvalue().decode()
