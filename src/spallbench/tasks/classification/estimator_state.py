"""Fitted scikit-learn estimators as named arrays, without pickle."""

from collections.abc import Collection
from typing import Any

import numpy as np

from spallbench.errors import InputError, listed
from spallbench.models.array_estimator import ArrayEstimator
from spallbench.models.named_arrays import with_prefix

_TRUSTED_PACKAGES = {"sklearn", "_loss", "scipy", "aeon", "spallbench"}  # _loss is scikit-learn's
_PLAIN_TYPES = {"numpy.dtype", "collections.OrderedDict", "builtins.object"}


def to_arrays(name: str, estimator: Any) -> dict[str, np.ndarray]:
    """A fitted estimator as arrays, whose keys start with `name`."""
    if isinstance(estimator, ArrayEstimator):
        learned = {key: value for key, value in vars(estimator).items() if key.endswith("_")}
        return {f"{name}.{key}": np.asarray(value) for key, value in learned.items()}
    import skops.io  # takes a second, and the matrix machines do without it

    try:
        return {f"{name}.skops": np.frombuffer(skops.io.dumps(estimator), np.uint8)}
    except TypeError as error:
        raise InputError(
            f"{type(estimator).__name__} cannot be stored without pickle: {error} "
            "Keep only arrays, numbers and other estimators in its attributes."
        ) from error


def from_arrays(
    name: str, unfitted: Any, arrays: dict[str, np.ndarray], own_packages: Collection[str] = ()
) -> Any:
    """The fitted estimator that `to_arrays` stored.

    Loads types only from scikit-learn's circle and from `own_packages`.
    """
    if isinstance(unfitted, ArrayEstimator):
        for key, value in with_prefix(f"{name}.", arrays).items():
            setattr(unfitted, key, value)
        return unfitted
    import skops.io

    stored, trusted = arrays[f"{name}.skops"].tobytes(), {*_TRUSTED_PACKAGES, *own_packages}
    types = skops.io.get_untrusted_types(data=stored)
    foreign = [t for t in types if t.partition(".")[0] not in trusted and t not in _PLAIN_TYPES]
    if foreign:
        raise InputError(
            f"The stored {type(unfitted).__name__} holds {listed(foreign)}, from a package that "
            "its YAML file does not name. Pass such parts in from there, with _target_."
        )
    return skops.io.loads(stored, trusted=types)
