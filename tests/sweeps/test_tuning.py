import re

import numpy as np
import optuna
import pytest

from layouts import write_cwru, write_cwru_pair
from spallbench.store.folder import read_run
from spallbench.sweeps.tuning import Tuning
from support import TINY, command

RATE = "trainer.learning_rate=tag(log,interval(1e-6,1e-1))"


def tune(folder, *words):
    done = command("tune", *TINY, *words, f"output_dir={folder}")
    assert done.returncode == 0, done.stderr
    return done


def trials_of(done):
    return re.findall(r"Trial \d+ of \d+: (.*)", done.stderr)


def test_the_best_trial_is_written_and_it_alone_is_tested(tmp_path):
    done = tune(tmp_path, RATE, "trainer.max_epochs=5", "--trials", 9)
    trials = trials_of(done)
    assert trials[0].startswith("trainer.learning_rate=0.001:") and len(trials) == 9
    assert any(trial.endswith("pruned") for trial in trials) and not [*tmp_path.rglob("*.pt")]
    (run,) = map(read_run, (tmp_path / "runs").iterdir())
    best = max(map(float, re.findall(r"validation ([\d.]+)%", done.stderr)))
    assert (
        f"trainer.learning_rate={run.config['trainer']['learning_rate']}: validation {best:.2f}%"
        in trials
    )
    assert run.result["folds"][0]["fit_reused"]
    (config,) = tmp_path.glob("tuning/experiment/*.yaml")
    again = command("train", "--config-dir", tmp_path / "tuning", f"experiment={config.stem}")
    assert "1 of 1 jobs are finished already" in again.stderr


def test_test_samples_cannot_move_the_search(tmp_path):
    task = [*write_cwru_pair(tmp_path / "cwru"), RATE, "--trials", 3]
    before = tune(tmp_path / "before", *task)
    for number in (105, 118):
        samples = write_cwru(tmp_path / "cwru" / f"{number}.mat", number)
        samples[16_800:] = 1000 * np.sin(number * np.arange(7200))
        write_cwru(tmp_path / "cwru" / f"{number}.mat", number, samples)
    tune(tmp_path / "after", *task)
    values = []
    for (file,) in (tmp_path.glob(f"{name}/tuning/*.db") for name in ("before", "after")):
        study = optuna.load_study(study_name=None, storage=f"sqlite:///{file}")
        values.append([(trial.params, trial.value) for trial in study.trials])
    assert values[0] == values[1] and len(trials_of(before)) == 3


@pytest.mark.parametrize("sampler", ["tpe", "evolutionary"])
def test_a_broken_search_goes_on_as_an_unbroken_one_and_nears_the_optimum(
    tmp_path, monkeypatch, sampler
):
    calls = []

    def parabola(_, trial):
        calls.append(trial)
        if len(calls) == 12:
            raise KeyboardInterrupt
        return 1 - (trial.params["trainer.warmup"] - 0.7) ** 2, 0

    monkeypatch.setattr(Tuning, "_validate", parabola)
    words = ["trainer.warmup=interval(0,1)", "--trials", 24, "--sampler", sampler]
    broken = command("tune", *TINY, *words, f"output_dir={tmp_path}/broken")
    resumed, whole = tune(tmp_path / "broken", *words), tune(tmp_path / "whole", *words)
    assert broken.returncode == 130 and len(trials_of(broken)) == 11
    assert (trials_of(broken) + trials_of(resumed))[:12] == trials_of(whole)[:12]
    assert len(trials_of(resumed)) == 13
    for done in (resumed, whole):
        assert float(re.search(r"warmup=(\S+)", done.stdout)[1]) == pytest.approx(0.7, abs=0.1)


def test_each_fold_has_its_own_search_and_a_bad_trial_does_not_end_it(tmp_path):
    words = ["model=knn", "split=bearing", "model.n_neighbors=5,9999", "--trials", 4]
    done = tune(tmp_path, *words)
    assert len([*tmp_path.glob("tuning/*.db")]) == 3 and "failed. " in done.stderr
    assert "Mean balanced accuracy over the folds" in done.stdout


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("seed=0,1", "seed cannot be tuned"),
        ("model.window=1024,2048", "model.window cannot be tuned"),
        ("model=rms data=synthetic_life", "validation windows hold no fault"),
        ("model.hiden=1,2", "Did you mean model.hidden?"),
        ("model.hidden=interval(9,1)", "not a valid range"),
        ("experiment=idsmm_rank", "runs a sweep"),
        ("--trials 0", "--trials must be"),
    ],
)
def test_mistakes_get_a_short_message(tmp_path, words, message):
    done = command("tune", *TINY, *words.split(), f"output_dir={tmp_path}")
    assert done.returncode == 2 and message in done.stderr
