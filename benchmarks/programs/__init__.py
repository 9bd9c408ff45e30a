"""Scripts that the benchmarks run in other Pythons. None of them imports anything of the benchmarks."""
