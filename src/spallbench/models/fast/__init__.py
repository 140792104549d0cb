"""Layers that equal PyTorch's own, but are faster on a CPU.

They step aside by themselves where they would differ; `fast_paths` switches them off.
"""

from spallbench.models.fast.switch import fast_paths, fast_paths_enabled

__all__ = ["fast_paths", "fast_paths_enabled"]
