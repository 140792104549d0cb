"""The matrix machines' fit time beside cvxpy's, and as the training set grows.

Arguments choose the data, as for train.py: data=cwru (the default), data.simulated=true, ...
"""

import resource
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from statistics import median
from typing import Any
from unittest.mock import patch

import numpy as np

import convex_problems as convex
from spallbench.building import build
from spallbench.composing import compose_settings
from spallbench.datasets.loading import load_catalog
from spallbench.models.features import MatrixScaler, SymplecticTransform
from spallbench.models.matrix_machines import IDSMM, SMM
from spallbench.models.matrix_machines.plane import PlaneProblem
from spallbench.splits.by_time import TimeSplit
from spallbench.splits.spans import WindowSpec
from spallbench.tasks.task import task_of

SAME_OBJECTIVE = 1e-4  # relative to the lowest that any contender reaches
QP_SOLVERS = {"Clarabel": {}, "OSQP": {"solver": "OSQP"}, "SCS": {"solver": "SCS"}}
CONE_SOLVERS = {
    "Clarabel": {},
    "SCS": {"solver": "SCS"},
    "SCS, eps 1e-6": {"solver": "SCS", "eps": 1e-6},
}


def training_set(per_class: int, snr_db: float | None = None) -> tuple[np.ndarray, np.ndarray]:
    noise = [] if snr_db is None else [f"noise.train_snr_db={snr_db}"]
    settings = compose_settings(
        ["data=cwru", "model=idsmm", f"data.windows_per_class={per_class}", *noise, *sys.argv[1:]]
    )
    catalog = load_catalog(build("data", settings.data), settings.data)
    spans = TimeSplit(0.7, 0.15).split(catalog, WindowSpec(settings.model.window), 0)
    matrices, labels = [], []
    for batch in task_of(settings).datamodule(settings, catalog, spans).train_dataloader("once"):
        matrices.append(SymplecticTransform().transform(batch.signal.numpy()))
        labels.append(np.asarray(batch.label))
    return MatrixScaler().fit_transform(np.concatenate(matrices)), np.concatenate(labels)


def race(title: str, contenders: dict[str, Callable[[], Any]], objective: Callable) -> None:
    """The contenders take turns; the first is ours."""
    seconds: dict[str, list[float]] = {name: [] for name in contenders}
    reached = {}
    for _ in range(7):
        for name, run in contenders.items():
            started = time.perf_counter()
            solution = run()
            seconds[name].append(time.perf_counter() - started)
            reached[name] = objective(solution)
    print(title)
    ours, lowest = median(next(iter(seconds.values()))), min(reached.values())
    for name, times in seconds.items():
        excess = reached[name] / lowest - 1
        remark = "; not the same objective" * bool(excess > SAME_OBJECTIVE)
        print(
            f"  {name:22}{median(times):9.4f} s {median(times) / ours:7.0f}x  "
            f"objective +{excess:.0e}{remark}"
        )


def race_smm(X: np.ndarray, y: np.ndarray) -> None:
    objective = partial(convex.smm, X, 2.0 * y - 1, 10, 0.1)

    def ours() -> Sequence[np.ndarray]:
        machine = SMM(tol=1e-6).fit(X, y)
        return machine.coef_[0], machine.intercept_[0]

    peers = {
        f"cvxpy, {name}": partial(convex.solve, objective, X.shape[1:], (), **options)
        for name, options in CONE_SOLVERS.items()
    }
    race(f"SMM, {len(X)} matrices", {"spallbench": ours, **peers}, lambda s: objective(*s).value)


def race_idsmm(X: np.ndarray, y: np.ndarray, rank: int) -> None:
    """Below full rank the problem is not convex, so cvxpy solves each half-step of our loop."""

    def half_step(
        options: dict, problem: PlaneProblem, features: np.ndarray, count: int, _: np.ndarray
    ) -> tuple[np.ndarray, float, bool]:
        objective = partial(convex.plane, features[:count], features[count:], *problem[:3])
        weights, bias = convex.solve(objective, features.shape[1:], (), **options)
        return np.append(weights, bias), objective(weights, bias).value, True

    def fit() -> IDSMM:
        return IDSMM(rank).fit(X, y)

    def fit_by_cvxpy(options: dict) -> IDSMM:
        with patch.object(PlaneProblem, "_half_step", lambda *given: half_step(options, *given)):
            return fit()

    peers = {f"cvxpy, {name}": partial(fit_by_cvxpy, o) for name, o in QP_SOLVERS.items()}
    title = f"IDSMM, rank {rank}, {len(X)} matrices"
    race(title, {"spallbench": fit, **peers}, lambda m: m.objective_curves_[:, -1].sum())


def time_fit(machine: Any, per_class: int, snr_db: float | None) -> str:
    X, y = training_set(per_class, snr_db)
    seconds = []
    for _ in range(7 if len(X) < 1000 else 1):
        started = time.perf_counter()
        machine.fit(X, y)
        seconds.append(time.perf_counter() - started)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    return (
        f"  {type(machine).__name__:6}{len(X):7,} windows, SNR {snr_db!s:5}"
        f"{median(seconds):8.2f} s, process peak {peak:.2f} GB"
    )


def main() -> None:
    print("All classes, each in a process of its own")
    for machine in (IDSMM(), SMM()):
        for per_class in (25, 2000):
            for snr_db in (None, -5):
                with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                    print(pool.submit(time_fit, machine, per_class, snr_db).result())
    X, y = training_set(25)
    X, y = X[y < 2], y[y < 2]
    race_smm(X, y)
    race_idsmm(X, y, rank=X.shape[2])
    race_idsmm(X, y, rank=5)


if __name__ == "__main__":
    main()
