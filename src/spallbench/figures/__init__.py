"""The figures of a run, from plain arrays."""

FIGURE_SUFFIXES = (".png", ".pdf", ".svg")
