"""Benchmarks. Run them from the repository root with `python3 -m bench.NAME`."""
