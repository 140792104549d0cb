"""`spallbench cache`."""

import argparse

from spallbench.cli.failures import reporting_failures
from spallbench.datasets.cache import Cache


def main() -> None:
    """Shows the cache's size, or clears it."""
    parser = argparse.ArgumentParser(
        prog="spallbench cache",
        description="Show or clear the cache of recordings that have been read. SPALLBENCH_CACHE "
        "names its folder, and SPALLBENCH_CACHE_GB its limit.",
    )
    parser.add_argument("action", nargs="?", choices=["show", "clear"], default="show")
    parser.add_argument("--clear", action="store_true", help="the same as clear")
    options = parser.parse_args()
    with reporting_failures():
        cache = Cache()
        if options.clear or options.action == "clear":
            before = _size(cache)
            cache.trim(0)
            print(f"Cleared {_shown(before - _size(cache))}.")
        print(f"{cache.root} holds {_shown(_size(cache))}; the limit is {_shown(cache.limit)}.")


def _size(cache: Cache) -> int:
    return sum(stored.size for stored in cache.contents().values())


def _shown(size: float) -> str:
    return f"{size / 1e9:.1f} GB" if size >= 1e9 else f"{size / 1e6:.1f} MB"
