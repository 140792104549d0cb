import numpy as np
import pytest
import torch
from scipy import special

from spallbench.errors import Declined, InputError
from spallbench.runs.job import run_job
from spallbench.runs.modules import build_module
from spallbench.store.finished import open_fold
from spallbench.tasks.classification.distillation import distillation_loss
from support import TINY, settings_for, windows_for

ONE_BEARING = "data.select.specimen=3"


@pytest.fixture(scope="module")
def earlier(tmp_path_factory):
    more = ["trainer.max_epochs=12", "data.windows_per_class=128", ONE_BEARING]
    return run_job(settings_for(*TINY, *more, f"output_dir={tmp_path_factory.mktemp('out')}"))


def accuracy(run):
    return run.result["metrics"]["balanced_accuracy"]


def test_fine_tuning_starts_where_the_earlier_run_ended(job, earlier):
    brief = [ONE_BEARING, "trainer.max_epochs=1", "trainer.learning_rate=1e-5"]
    fresh, tuned = job(*brief), job(*brief, f"transfer.start_from={earlier.folder}")
    assert accuracy(fresh) < 0.6 and accuracy(tuned) > 0.9
    assert fresh.result["fit"] != tuned.result["fit"]


def test_with_other_classes_the_last_layer_keeps_the_rows_of_those_it_knows(earlier):
    windows = windows_for("data.classes=[outer,healthy]", f"transfer.start_from={earlier.folder}")
    own, theirs = (
        build_module(windows.settings, windows).state_arrays(),
        open_fold(earlier, 0, "").weights,
    )
    rows = [earlier.result["classes"].index(name) for name in ("outer", "healthy")]
    assert np.array_equal(own["model.head.weight"], theirs["model.head.weight"][rows])
    assert np.array_equal(own["model.features.1.weight"], theirs["model.features.1.weight"])


def test_a_student_learns_from_its_teacher_alone(job, earlier):
    student = ["model=cnn1d", "model.filters=[8,8,8]", "model.hidden=16", "model.window=4096"]
    lesson = [f"transfer.teacher={earlier.folder}", "transfer.teacher_weight=1"]
    brief = ["model=wdcnn", "trainer.max_epochs=10", "data.windows_per_class=128", "seed=1"]
    assert accuracy(job(*brief, *lesson, ONE_BEARING)) > 0.9
    assert job(*student, *lesson, ONE_BEARING, "trainer.max_epochs=1").result["status"] == "ok"


def test_the_distillation_loss_is_hintons():
    student, teacher = np.random.default_rng(0).normal(0, 3, (2, 8, 5))
    soft = [special.softmax(logits / 4, axis=1) for logits in (teacher, student)]
    own = distillation_loss(torch.tensor(student), torch.tensor(teacher), 4)
    assert own.item() == pytest.approx(16 * special.rel_entr(*soft).sum(axis=1).mean())


@pytest.mark.parametrize("key", ["start_from", "teacher"])
@pytest.mark.parametrize("split", ["split=bearing", "split=random", "split.train_ratio=0.5"])
def test_an_earlier_run_that_saw_the_test_set_is_refused(job, earlier, key, split):
    with pytest.raises(InputError, match="that this job tests on"):
        job(f"transfer.{key}={earlier.folder}", split)


@pytest.mark.parametrize(
    ("key", "overrides", "error", "message"),
    [
        ("start_from", ["model=cnn1d"], InputError, "Use model=wdcnn"),
        ("start_from", ["model=smm"], Declined, "needs one network"),
        ("teacher", ["model=cnn1d"], InputError, "model.window=2048"),
        ("teacher", ["data.classes=[inner,outer]"], InputError, "the same data.classes"),
        ("teacher", ["data.channels=[DE,FE]"], InputError, "the same data.channels"),
    ],
)
def test_a_run_that_does_not_fit_is_explained(job, earlier, key, overrides, error, message):
    with pytest.raises(error, match=message):
        job(f"transfer.{key}={earlier.folder}", *overrides)
