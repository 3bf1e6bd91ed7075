"""The measurements behind docs/figures.md. Run one as `python -m benchmarks.NAME DATA`."""
