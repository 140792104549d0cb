"""Hydra takes sweepers only from this namespace, which every Hydra program imports."""

from typing import Any

from hydra.plugins.sweeper import Sweeper
from hydra.types import HydraContext, TaskFunction
from omegaconf import DictConfig


class GridSweeper(Sweeper):
    """The Hydra sweeper that hands a multirun to spallbench's own sweep."""

    def __init__(self, **_: Any) -> None:
        """The sweep reads these settings from the config."""

    def setup(
        self, *, hydra_context: HydraContext, task_function: TaskFunction, config: DictConfig
    ) -> None:
        self.hydra_context, self.config = hydra_context, config

    def sweep(self, arguments: list[str]) -> None:
        from spallbench.cli.sweep import sweep_command

        assert self.hydra_context and self.config
        sweep_command(self.hydra_context, self.config, arguments)
