"""Rolling-bearing fault diagnosis benchmarks."""

from importlib import import_module
from typing import Any


def __getattr__(name: str) -> Any:
    """`from spallbench import diagnose`, without slowing every other import."""
    if name == "diagnose":
        return import_module("spallbench.deploy.diagnosing.call").diagnose
    raise AttributeError(f"module 'spallbench' has no attribute {name!r}")
