"""The base of the estimators that can be stored without pickle or skops."""

from sklearn.base import BaseEstimator
from sklearn.utils import Tags


class ArrayEstimator(BaseEstimator):
    """Takes 3D arrays. All that it learns is arrays and numbers, under names that end in `_`."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags
