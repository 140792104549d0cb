"""A fitted model's state: arrays under dotted names."""

import numpy as np


def with_prefix(prefix: str, arrays: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The arrays whose names start so, under the rest of their names."""
    return {key.removeprefix(prefix): v for key, v in arrays.items() if key.startswith(prefix)}
