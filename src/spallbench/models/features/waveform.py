"""The samples themselves."""

import numpy as np

from spallbench.models.features.window_transform import WindowTransform


class Waveform(WindowTransform):
    """The samples as a matrix, with each channel folded into so many `rows`."""

    def __init__(self, rows: int = 1) -> None:
        self.rows = rows

    def _matrices(self, windows: np.ndarray) -> np.ndarray:
        count, channels, length = windows.shape
        if self.rows < 1 or length % self.rows:
            raise ValueError(f"rows={self.rows} must divide the window of {length} samples.")
        return windows.reshape(count, channels * self.rows, -1)
