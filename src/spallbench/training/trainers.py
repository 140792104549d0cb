"""Lightning's Trainer, for one device and without its chatter."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pytorch_lightning import Trainer
from pytorch_lightning.plugins.environments import LightningEnvironment
from pytorch_lightning.utilities.warnings import PossibleUserWarning

_EXPECTED = (
    ".*(LeafSpec|have no `validation_step`|`training_step` returned `None`|"
    "Checkpoint directory|Experiment logs directory|"
    "checkpoint that ended before|module\\(s\\) in eval mode)"
)


def bare_trainer(plugins: list[Any] | None = None, **options: Any) -> Trainer:
    """A Trainer that shows and stores nothing unless `options` say so."""
    bare: dict[str, Any] = {
        "logger": False,
        "enable_checkpointing": False,
        "enable_progress_bar": False,
        "enable_model_summary": False,
        "num_sanity_val_steps": 0,
    }
    # One process; otherwise Lightning looks for a cluster to join.
    return Trainer(plugins=[LightningEnvironment(), *(plugins or [])], **bare | options)


@contextmanager
def quiet_lightning() -> Iterator[None]:
    """Hides Lightning's tips, and its warnings of what spallbench does on purpose."""
    loggers = {
        (logger := logging.getLogger(name)): logger.level
        for name in ("pytorch_lightning", "lightning_fabric")
    }
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", message=_EXPECTED)
            warnings.filterwarnings("ignore", category=PossibleUserWarning)
            for logger in loggers:
                logger.setLevel(logging.WARNING)
            yield
    finally:
        for logger, level in loggers.items():
            logger.setLevel(level)
