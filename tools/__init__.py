"""Build scripts. Nothing here is shipped."""

import os
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("JOBTRAIL_CACHE") or Path.home() / ".cache" / "jobtrail").resolve()
