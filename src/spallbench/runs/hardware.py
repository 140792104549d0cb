"""The device and precision that a job really uses, and its share of them."""

import os
import platform
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import Literal, NamedTuple

import torch
from filelock import Timeout

from spallbench.errors import InputError
from spallbench.settings import Settings, TrainerSettings
from spallbench.settings.models import DetectorSettings, EstimatorSettings
from spallbench.storage import lock


class Hardware(NamedTuple):
    device: str
    precision: Literal["64-true", "32-true", "bf16-mixed"]


def hardware_for(settings: Settings) -> Hardware:
    if isinstance(settings.model, EstimatorSettings):
        return Hardware("cpu", "64-true")
    hardware = choose_hardware(settings.trainer)
    # An early fault moves a score by about a percent, which is within bf16's rounding.
    if isinstance(settings.model, DetectorSettings) and settings.trainer.precision == "auto":
        return hardware._replace(precision="32-true")
    return hardware


@contextmanager
def own_share(settings: Settings) -> Iterator[None]:
    """Keeps a job to the cores that Slurm gave it, and spreads simultaneous jobs over the GPUs."""
    if "OMP_NUM_THREADS" not in os.environ and (cores := os.environ.get("SLURM_CPUS_PER_TASK")):
        torch.set_num_threads(int(cores))
    with ExitStack() as held:
        if hardware_for(settings).device == "cuda":
            for slot in count():
                with suppress(Timeout):
                    claim = lock(Path(settings.output_dir), f"gpu-{platform.node()}-{slot}")
                    held.enter_context(claim.acquire(blocking=False))
                    break
            torch.cuda.set_device(slot % torch.cuda.device_count())
        threads = torch.get_num_threads()
        yield
        if torch.get_num_threads() != threads:  # numba's first parallel loop resets OpenMP's count
            torch.set_num_threads(threads)


def choose_hardware(trainer: TrainerSettings) -> Hardware:
    present = {"cuda": torch.cuda.is_available(), "mps": torch.mps.is_available(), "cpu": True}
    allowed = {"auto": present, "gpu": ("cuda", "mps")}.get(
        trainer.accelerator, (trainer.accelerator,)
    )
    device = next((name for name in allowed if present[name]), None)
    if device is None:
        raise InputError(
            f"trainer.accelerator={trainer.accelerator}, but PyTorch finds no such GPU. "
            "Install a GPU build of PyTorch, or use trainer.accelerator=auto."
        )
    if trainer.precision != "32-true" and has_bf16(device):
        return Hardware(device, "bf16-mixed")
    if trainer.precision == "bf16-mixed":
        raise InputError(
            f"This {device} has no bf16 instructions, and emulating them is slow. "
            "Use trainer.precision=auto."
        )
    return Hardware(device, "32-true")


def has_bf16(device: str) -> bool:
    if device == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    instructions = torch.cpu.get_capabilities()
    return (
        device == "cpu"
        and any(instructions.get(name) for name in ("avx512_bf16", "amx_bf16"))
        and torch.backends.mkldnn.is_available()
        and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    )
