"""The default model, which prints the time when its first training step begins, and stops."""

import time

import torch

from spallbench.models.networks.mfcnn_gru import MfcnnGru


class FirstStep(MfcnnGru):
    def forward(self, windows: torch.Tensor) -> torch.Tensor:
        if self.training:
            print(time.time(), flush=True)
            raise SystemExit
        return super().forward(windows)
