"""One workload, from its first snapshot to its ending. Read `loop` first, then `decider`."""
