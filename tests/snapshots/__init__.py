"""The whole output of typical runs, so that a change of wording is seen in review.

`stories.py` has the runs, and `output/` what they print. `make snapshots` writes that anew.
"""

from pathlib import Path

OUTPUT = Path(__file__).parent / "output"
