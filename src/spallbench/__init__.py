"""Rolling-bearing fault diagnosis benchmarks."""
