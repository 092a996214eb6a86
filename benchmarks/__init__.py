"""The figures in docs/performance.md. Each module's `run` gives rows of (what, measured, bound)."""
