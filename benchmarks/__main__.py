"""Measure jobtrail beside its peers, and print a Markdown table. Exits with 1 if a row could not be run."""

import argparse
import os
import platform
import sys
import time
import traceback
from concurrent.futures import ThreadPoolExecutor

from benchmarks.bench import Bench, set_up
from benchmarks.figures import Figure, table
from benchmarks.rows import ROWS, STAGES
from tests.cluster import NoCluster
from tests.cluster.programs import KUBERNETES


def measure(bench: Bench, name: str) -> list[Figure]:
    """A row that breaks has no figures, and does not cost the others theirs."""
    began = time.monotonic()
    try:
        return ROWS[name](bench)
    except Exception:
        traceback.print_exc()
        return []
    finally:
        print(f"{name}: took {time.monotonic() - began:.0f} s", file=sys.stderr)


def side_by_side(bench: Bench, names: list[str]) -> dict[str, list[Figure]]:
    """One runs on this thread, where a signal can interrupt it."""
    with ThreadPoolExecutor() as pool:
        others = {name: pool.submit(measure, bench, name) for name in names[1:]}
        own = {name: measure(bench, name) for name in names[:1]}
        return own | {name: row.result() for name, row in others.items()}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"{', '.join(ROWS)}; all by default")
    parser.add_argument("--quick", action="store_true", help="small sizes, to see that the rows run")
    arguments = parser.parse_args()
    if unknown := set(arguments.rows) - ROWS.keys():
        parser.error(f"no such row: {', '.join(sorted(unknown))}; choose from {', '.join(ROWS)}")

    results: dict[str, list[Figure]] = {name: [] for name in ROWS if name in (arguments.rows or ROWS)}
    with set_up(quick=arguments.quick) as bench:
        for stage in STAGES:
            results |= side_by_side(bench, [name for name in stage if name in results])

    print(table(results))
    host = f"{os.cpu_count()} {platform.machine()} cores, Python {platform.python_version()}"
    print(f"\n{host}, Kubernetes {KUBERNETES}." + (" Quick sizes: not for quoting." * arguments.quick))
    if broken := [name for name, figures in results.items() if not figures]:
        print(f"could not be run: {', '.join(broken)}", file=sys.stderr)
    return 1 if broken else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except NoCluster as reason:
        sys.exit(str(reason))
