"""Run new seeds for as long as asked, or replay one: make simulate ARGS='--help'"""

import argparse
import os
import random
import sys
import time
from collections import Counter
from itertools import count, islice
from multiprocessing import Pool

from tests.simulation import described, errands
from tests.simulation.invariants import INVARIANTS
from tests.simulation.replay import check, story, survey
from tests.simulation.seeds import from_seed

_BATCH = 100
_SMALLER_EVERY = 5  # seeds; there is much less to explore in those


def main():
    parser = argparse.ArgumentParser(prog="make simulate", description=__doc__)
    parser.add_argument("--replay", type=int, metavar="SEED", help="tell the story of one seed")
    parser.add_argument("--replay-errand", type=int, metavar="SEED", help="the same, for rerun and delete")
    parser.add_argument("--replay-described", type=int, metavar="SEED", help="the same, for a described kind")
    parser.add_argument("--minutes", type=float, default=1, help="how long to run; 1 by default")
    parser.add_argument("--seeds", type=int, help="run this many seeds, however long it takes")
    parser.add_argument("--first", type=int, default=random.randrange(10**9), help="the first seed")
    parser.add_argument("--workers", type=int, default=os.cpu_count())
    arguments = parser.parse_args()
    if arguments.replay is not None:
        world, wrong = check(from_seed(arguments.replay))
        print(story(world), *wrong, sep="\n")
        return bool(wrong)
    for smaller, seed in ((errands, arguments.replay_errand), (described, arguments.replay_described)):
        if seed is not None:
            world, wrong = smaller.check(smaller.from_seed(seed))
            print(smaller.story(world), *wrong, sep="\n")
            return bool(wrong)
    return explore(arguments.first, arguments.seeds, arguments.minutes, arguments.workers)


def explore(first, seeds, minutes, workers):
    began, ran, failed, applied = time.monotonic(), 0, 0, Counter()
    batches = (range(start, start + _BATCH) for start in count(first, _BATCH))
    with Pool(workers) as pool:
        while ran < seeds if seeds else time.monotonic() - began < 60 * minutes:
            for lines, counts in pool.imap(_survey_all, islice(batches, workers)):
                applied += counts
                ran, failed = ran + _BATCH, failed + len(lines)
                for line in lines:
                    print(line, flush=True)
    print("seeds in which each invariant applied:")
    for name in sorted(INVARIANTS, key=applied.__getitem__, reverse=True):
        print(f"{applied[name]:8} {applied[name] / ran:6.1%}  {name}")
    print(f"seeds {first} to {first + ran - 1}, in {time.monotonic() - began:.0f}s")
    print(f"{ran - failed} passed, {failed} failed")
    return bool(failed)


def _survey_all(seeds):
    failed, applied = survey(seeds)
    some = seeds[::_SMALLER_EVERY]
    return failed + errands.survey(some) + described.survey(some), applied


if __name__ == "__main__":
    sys.exit(main())
