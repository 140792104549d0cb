"""The figures of a run, from plain arrays."""
