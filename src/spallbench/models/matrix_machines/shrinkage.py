"""The proximal steps of the l1 and nuclear norms. Both take stacks of matrices too."""

import numpy as np


def shrink_entries(matrices: np.ndarray, amount: float) -> np.ndarray:
    """The matrices with each entry moved towards zero by `amount` at most."""
    return matrices - matrices.clip(-amount, amount)


def shrink_singular_values(matrices: np.ndarray, amount: float) -> np.ndarray:
    """The matrices with each singular value lowered by `amount` at most.

    The eigenvectors of the smaller Gram matrix take half the time of an SVD.
    """
    if matrices.shape[-2] > matrices.shape[-1]:
        return shrink_singular_values(matrices.mT, amount).mT
    if not amount:
        return matrices
    squares, left = np.linalg.eigh(matrices @ matrices.mT)
    kept = 1 - amount / np.sqrt(squares.clip(amount * amount))
    return (left * kept[..., None, :]) @ left.mT @ matrices
