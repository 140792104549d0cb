"""How well confidence and distance tell a fault that the model never saw from the known ones.

Each fault type of CWRU is left out of training in turn, with all its sizes. Known windows are the
run's test windows; unknown ones are those of the classes left out.
"""

import argparse
from tempfile import TemporaryDirectory

import numpy as np
from sklearn.metrics import roc_auc_score

from spallbench.composing import compose_settings
from spallbench.deploy.bundles.out_of_distribution import assess
from spallbench.deploy.bundles.predictor import Predictor
from spallbench.deploy.exporting.calibration import observe
from spallbench.deploy.exporting.export import export
from spallbench.runs.job import run_job
from spallbench.runs.preparation import prepare
from spallbench.store.finished import open_fold
from spallbench.tasks.task import task_of


def measure(overrides: list[str], left_out: str) -> dict[str, tuple[float, float, float]]:
    """For each rule: AUROC, and the shares of known and of unknown windows that it rejects."""
    settings, catalog, folds, _ = prepare(compose_settings(overrides))
    windows = task_of(settings).datamodule(settings, catalog, folds[0].spans)
    known = [name for name in catalog.classes if left_out not in name]
    run = run_job(compose_settings([*overrides, f"data.classes={known}".replace(" ", "")]))
    bundle = export(open_fold(run, 0, "")).bundle
    labels, calibration = windows.labels(windows.test), bundle.manifest.calibration
    test = observe(Predictor(bundle), windows.test_dataloader())
    assessed = assess(test.scores, test.points, calibration, bundle.arrays)
    unknown = ~np.isin(np.array(catalog.classes)[labels], known)
    doubts = {
        "softmax": (1 - assessed.probabilities.max(axis=1)) / (1 - calibration.least_confidence)
    }
    for space, limit in calibration.distance_limits.items():
        doubts[f"{space} distance"] = assessed.ood_scores[space] / limit
    doubts["together"] = np.max(list(doubts.values()), axis=0)
    return {
        rule: (
            roc_auc_score(unknown, doubt),
            (doubt[~unknown] > 1).mean(),
            (doubt[unknown] > 1).mean(),
        )
        for rule, doubt in doubts.items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("overrides", nargs="*", default=["data=cwru", "model=wdcnn"])
    overrides = parser.parse_args().overrides
    print(f"{'left out':10}{'rule':20}{'AUROC':>8}{'known rejected':>16}{'unknown rejected':>18}")
    with TemporaryDirectory() as folder:
        quiet = [f"output_dir={folder}", "logger=none", "trainer.enable_progress_bar=false"]
        for left_out in ("inner", "outer", "ball"):
            for rule, (auroc, known, unknown) in measure(overrides + quiet, left_out).items():
                print(f"{left_out:10}{rule:20}{auroc:8.3f}{known:16.1%}{unknown:18.1%}")


if __name__ == "__main__":
    main()
