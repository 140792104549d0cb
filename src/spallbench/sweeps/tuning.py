"""Optuna's search over one fold, on its validation windows alone."""

import logging
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import quote

import optuna
from hydra.errors import HydraException
from optuna.trial import TrialState

from spallbench.composing import compose_settings
from spallbench.digests import digest, seed_from
from spallbench.errors import InputError, reason_of
from spallbench.runs.hardware import hardware_for, own_share
from spallbench.runs.identity import fit_identity
from spallbench.runs.job import checked_identity, fold_jobs
from spallbench.runs.preparation import prepare
from spallbench.storage import lock
from spallbench.store.fits import checkpoint_folder, fit_hash
from spallbench.sweeps.space import Space, as_trial
from spallbench.tasks.task import task_of
from spallbench.training.history import Row

log = logging.getLogger(__name__)

_LOSS_WEIGHT = 1e-6  # below one window's worth of accuracy, so the loss only breaks ties
_POPULATION = 8

SAMPLERS: dict[str, Callable[[int], optuna.samplers.BaseSampler]] = {
    "tpe": lambda seed: optuna.samplers.TPESampler(seed=seed, n_startup_trials=_POPULATION),
    "evolutionary": lambda seed: optuna.samplers.NSGAIISampler(
        seed=seed, population_size=_POPULATION
    ),
}


class Best(NamedTuple):
    """The best trial of a search."""

    overrides: list[str]
    score: float  # on validation
    study: str


class Tuning:
    """A search for a model's best settings, on validation scores.

    The same search on the same data and code finds its earlier trials, and goes on.
    """

    def __init__(self, fixed: list[str], space: Space, sampler: str, prune: bool) -> None:
        self.fixed, self.space, self.sampler, self.prune = fixed, space, sampler, prune
        self.settings = settings = compose_settings(fixed).with_absolute_paths()
        self.output_dir, self.metric = Path(settings.output_dir), task_of(settings).metrics[0]
        self._sign = 1 if self.metric.higher_is_better else -1
        identity = fit_identity(
            settings, prepare(settings).catalog.fingerprint, hardware_for(settings)
        )
        ranges = {key: optuna.distributions.distribution_to_json(d) for key, d in space.items()}
        self.name = digest([identity, settings.split.fold, ranges, sampler, prune])[:16]

    def search(self, trials: int, report: Callable[[str], None]) -> Best:
        """Until the study has so many trials."""
        optuna.logging.set_verbosity(logging.ERROR)
        with lock(self.output_dir, f"study-{self.name}"), own_share(self.settings):
            study = self._study()
            while (number := len(_ended(study))) < trials:
                # Seeded trial by trial, or a resumed study would draw its first values again.
                study.sampler = SAMPLERS[self.sampler](
                    seed_from(self.settings.seed, number) % 2**32
                )
                trial = study.ask(self.space)
                outcome = self._run(study, trial)
                report(
                    f"Trial {number + 1} of {trials}: {' '.join(_words(trial.params))}: {outcome}"
                )
            if not study.get_trials(states=[TrialState.COMPLETE]):
                raise InputError(
                    "No trial gave a score. See the reasons above, and change the ranges."
                )
            best = study.best_trial
            return Best(_words(best.params), best.user_attrs["score"], self.name)

    def _study(self) -> optuna.Study:
        (folder := self.output_dir / "tuning").mkdir(exist_ok=True)
        pruner = optuna.pruners.MedianPruner(n_startup_trials=4)
        study = optuna.create_study(
            storage=f"sqlite:///{quote(str(folder / self.name))}.db",
            study_name=self.name,
            direction="maximize",
            pruner=pruner,
            load_if_exists=True,
        )
        if not study.trials:
            study.enqueue_trial(as_trial(self.settings, self.space))
        for killed in study.get_trials(states=[TrialState.RUNNING]):
            study.enqueue_trial(killed.params, skip_if_exists=False)
            study.tell(killed.number, state=TrialState.FAIL)
        return study

    def _run(self, study: optuna.Study, trial: optuna.Trial) -> str:
        try:
            score, loss = self._validate(trial)
        except optuna.TrialPruned:
            study.tell(trial, state=TrialState.PRUNED)
            return "pruned"
        except HydraException:
            raise  # a mistake in the command, which every trial would repeat
        except Exception as error:
            reason = reason_of(error)
            trial.set_user_attr("reason", reason)
            study.tell(trial, state=TrialState.FAIL)
            return f"failed. {reason}"
        trial.set_user_attr("score", score)
        study.tell(trial, self._sign * score - _LOSS_WEIGHT * loss / (1 + loss))
        return f"validation {self.metric.shown(score)}"

    def _validate(self, trial: optuna.Trial) -> tuple[float, float]:
        settings = compose_settings([*self.fixed, *_words(trial.params)]).with_absolute_paths()
        prepared = prepare(settings)
        (job,) = fold_jobs(prepared)
        identity = checked_identity(settings, [job])
        # Until the rate has warmed up, a low score says little.
        patience = max(settings.trainer.warmup, 0.3) * settings.trainer.max_epochs

        def watch(row: Row) -> None:
            if self.prune and (key := f"val/{self.metric.name}") in row and "learning_rate" in row:
                trial.report(self._sign * row[key], int(row["epoch"]))
                if patience < row["epoch"] < settings.trainer.max_epochs and trial.should_prune():
                    shutil.rmtree(
                        checkpoint_folder(self.output_dir, fit_hash(identity), job.number), True
                    )
                    raise optuna.TrialPruned

        _, fit, _ = job.fit(identity, watch)
        kept = (row for row in fit.history if row.get("epoch") == fit.facts.get("best_epoch"))
        return fit.facts[f"val_{self.metric.name}"], next(kept, {}).get("val/loss", 0)


def _ended(study: optuna.Study) -> list[optuna.trial.FrozenTrial]:
    """A trial that was killed is run again, and does not count."""
    scored = (TrialState.COMPLETE, TrialState.PRUNED)
    return [
        t for t in study.get_trials(deepcopy=False) if t.state in scored or "reason" in t.user_attrs
    ]


def _words(params: dict[str, Any]) -> list[str]:
    """Rounded, so that a reader can type the very values that were tried."""
    return [
        f"{key}={float(f'{v:.4g}') if isinstance(v, float) else v}"
        for key, v in sorted(params.items())
    ]
