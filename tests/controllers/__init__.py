"""What real controllers were seen to write, and a stand-in that writes it again on the test cluster."""

from tests.controllers.recording import Recording
from tests.controllers.replay import Replay

__all__ = ["Recording", "Replay"]
