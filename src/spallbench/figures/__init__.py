"""The figures of a run, from plain arrays and tables."""

FIGURE_SUFFIXES = (".png", ".pdf", ".svg")
