"""Spares a job needless work by the allocator and the garbage collector."""

import ctypes
import gc
import platform
import sys
from importlib import import_module

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


def keep_freed_memory() -> None:
    """glibc returns large tensors to the system, and each step then pays for fresh pages."""
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 1 << 28)
        libc.mallopt(_M_TRIM_THRESHOLD, 1 << 30)


def import_for_good(name: str) -> None:
    """PyTorch makes many lasting objects, which the collector would search again and again."""
    if name in sys.modules or not gc.isenabled():
        return
    gc.disable()
    try:
        import_module(name)
        gc.freeze()
    finally:
        gc.enable()
