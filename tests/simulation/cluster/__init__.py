"""An in-memory Kubernetes with no event loop. tests/e2e/test_model.py holds it to the real one."""

from tests.simulation.cluster.admission import Admission
from tests.simulation.cluster.agenda import Agenda
from tests.simulation.cluster.controllers import Controllers
from tests.simulation.cluster.kubelet import Kubelet
from tests.simulation.cluster.queue import Queue
from tests.simulation.cluster.server import Server
from tests.simulation.cluster.store import Store


class Cluster:
    def __init__(self, programs, chance):
        """`programs(pod, run number)` says what a container does. `chance` gives the delays."""
        self.agenda = Agenda()
        self.store = Store(self.agenda)
        self.kubelet = Kubelet(self.store, self.agenda, programs, chance)
        self.admission = Admission(self.store)
        self.controllers = Controllers(self.store, self.admission, self.agenda, chance)
        self.queue = Queue(self.store, self.agenda, chance)
        self.server = Server(self.store, self.admission, self.kubelet)
