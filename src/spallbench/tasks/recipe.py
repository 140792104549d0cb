"""The optimiser and the schedule that a job's settings describe."""

from typing import Any

from spallbench.building import wanted_by
from spallbench.settings import Settings
from spallbench.training.optimization import ADAM, WARMUP_PLATEAU


def recipe_of(settings: Settings, warm_up: bool = True) -> dict[str, Any]:
    """The `optimizer` and `scheduler` arguments of a module.

    `warm_up` says whether the default schedule is `WarmupPlateau`, or a constant rate.
    """
    trainer = settings.trainer
    optimizer = settings.optimizer.config if settings.optimizer else {"_target_": ADAM["_target_"]}
    optimizer |= wanted_by("optimizer", optimizer, lr=trainer.learning_rate)
    if not (settings.scheduler or warm_up):
        return {"optimizer": optimizer, "scheduler": None}
    scheduler = settings.scheduler.config if settings.scheduler else dict(WARMUP_PLATEAU)
    if scheduler["_target_"] == WARMUP_PLATEAU["_target_"]:
        from_trainer = trainer.model_dump(include={"warmup", "plateau_epochs", "plateau_factor"})
        scheduler = (
            from_trainer | {"max_warmup_epochs": trainer.warmup * trainer.max_epochs} | scheduler
        )
    return {"optimizer": optimizer, "scheduler": scheduler}
