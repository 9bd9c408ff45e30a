"""Plant each fault in turn, and fail unless the simulation finds it: make mutants ARGS='--help'"""

import argparse
import multiprocessing
import os
import sys
from importlib import import_module
from importlib.machinery import SourceFileLoader

from tests.simulation.mutants.faults import MUTANTS


def main():
    parser = argparse.ArgumentParser(prog="make mutants", description=__doc__)
    parser.add_argument("words", nargs="*", help="only the faults whose descriptions have one of these")
    parser.add_argument("--seeds", type=int, default=2000, help="how many to try, after the known one")
    parser.add_argument("--workers", type=int, default=os.cpu_count())
    arguments = parser.parse_args()
    chosen = [each for each in MUTANTS if any(word in each.fault for word in arguments.words or [""])]
    for mutant in chosen:
        mutant.source()
    # Each gets a process of its own, which imports the core anew. This one never imports it.
    with multiprocessing.Pool(arguments.workers, maxtasksperchild=1) as pool:
        catches = []
        for mutant, (seed, invariant) in zip(
            chosen, pool.imap(_hunt, [(each, arguments.seeds) for each in chosen]), strict=True
        ):
            moved = "" if seed == mutant.seed else f"; its seed in faults.py is {mutant.seed}"
            found = f"seed {seed} breaks {invariant}{moved}" if invariant else "NOT FOUND"
            print(f"{mutant.fault}: {found}", flush=True)
            catches += [(seed, mutant.of)] if invariant else []
        unsound = pool.apply(_fail_by_themselves, [catches])
    print(*(f"this fails with no fault planted: {line}\n" for line in unsound), sep="", end="")
    print(f"{len(catches)} of {len(chosen)} faults were found")
    return len(catches) < len(chosen) or bool(unsound) or not chosen


def _hunt(task):
    """The first seed that breaks an invariant, and which. A crash does not count."""
    mutant, seeds = task
    _plant(mutant)
    for seed in (mutant.seed, *range(seeds)):
        broken = [line.partition(":")[0] for line in _wrong(seed, mutant.of)]
        if broken and broken != ["crash"]:
            return seed, broken[0]
    return None, None


def _plant(mutant):
    """In memory only: no file changes, and no bytecode is cached."""
    get_code = SourceFileLoader.get_code

    def get_mutated_code(loader, name):
        if name == mutant.module:
            return compile(mutant.source(), loader.path, "exec", dont_inherit=True)
        return get_code(loader, name)

    assert mutant.module not in sys.modules
    SourceFileLoader.get_code = get_mutated_code


def _fail_by_themselves(catches):
    return [f"{of} seed {seed}: {each}".strip() for seed, of in set(catches) for each in _wrong(seed, of)[:1]]


def _wrong(seed, of):
    simulation = import_module(f"tests.simulation.{of or 'replay'}")
    return simulation.check(simulation.from_seed(seed))[1]


if __name__ == "__main__":
    sys.exit(main())
