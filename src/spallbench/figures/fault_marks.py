"""How each part's fault order is marked in a spectrum."""

from spallbench.figures.style import BLUE, GREEN, GREY, ORANGE

MARKS = {
    "cage": ("FTF", GREY),
    "outer": ("BPFO", ORANGE),
    "ball": ("2 x BSF", GREEN),
    "inner": ("BPFI", BLUE),
}
