"""Running a workload again, with a change that mends what stopped it."""
