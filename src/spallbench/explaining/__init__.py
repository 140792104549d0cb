"""Which parts of a window, in time and in frequency, a network's decision rests on."""

from spallbench.explaining.explain import METHODS, explain_windows
from spallbench.explaining.explanation import Explanation

__all__ = ["METHODS", "Explanation", "explain_windows"]
