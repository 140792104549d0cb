from dataclasses import replace

from made_up_runs import run
from spallbench.report.comparison import compare
from spallbench.report.terminal import print_comparison
from spallbench.tasks.classification.metrics import METRICS


def sizes(comparison):
    return {key: len(group) for key, group in comparison.groups.items()}


def test_only_seeds_are_pooled_and_no_run_counts_twice():
    runs = [
        run(f"model={model}", f"noise.snr_db={snr}", f"seed={seed}")
        for model in ("cnn1d", "wdcnn")
        for snr in ("null", 0)
        for seed in (0, 1, 1)
    ]
    comparison = compare(runs)
    assert comparison.columns == ["model", "noise.snr_db"]
    assert sizes(comparison) == {(m, n): 2 for m in ("cnn1d", "wdcnn") for n in ("null", "0")}


def test_a_setting_counts_where_it_differs_within_one_model():
    runs = [run("model=cnn1d"), run("model=wdcnn"), run("model=wdcnn", "model.hidden=7")]
    assert sizes(compare(runs)) == {("cnn1d", "128"): 1, ("wdcnn", "100"): 1, ("wdcnn", "7"): 1}


def test_simulated_real_and_changed_data_are_never_pooled():
    both = [run("data=cwru"), run("data=cwru", "data.simulated=true", fingerprint="g")]
    assert sizes(compare(both)) == {("cwru",): 1, ("cwru (simulated)",): 1}
    assert sizes(compare([run(), run("seed=1", fingerprint="g")])) == {("f",): 1, ("g",): 1}


def test_models_that_met_other_files_or_sizes_do_not_look_alike():
    assert "data.fingerprint" in compare([run(), run("model=wdcnn", fingerprint="g")]).columns
    assert "split.train_size" in compare([run("split=random"), run("split.train_size=10")]).columns


def test_noise_that_all_runs_share_is_named():
    runs = [run(f"model={model}", "noise.snr_db=-4") for model in ("cnn1d", "wdcnn")]
    assert compare(runs).setting == "data=synthetic (simulated), split=time, noise.snr_db=-4"


def test_runs_of_other_code_or_precision_are_not_pooled():
    assert sizes(compare([run(), run("seed=1", code="new")])) == {("old",): 1, ("new",): 1}
    assert compare([run(), run("seed=1", precision="bf16-mixed")]).columns == ["hardware"]


def test_a_copy_of_a_run_counts_once_wherever_it_and_its_data_lie():
    first = run("data=cwru", "data.root=/a")
    runs = [first, replace(first, folder=first.folder / "copy"), run("data=cwru", "data.root=/b")]
    assert sizes(compare([*runs, run("data=cwru", "data.root=/b", "seed=1")])) == {(): 2}


def test_the_table_gives_mean_spread_and_audit_and_keeps_names_as_text(capsys):
    name = "model.name='[red]:x:'"
    runs = [run(name, f"seed={seed}", score=score) for seed, score in enumerate([0.7, 0.8, 0.9])]
    print_comparison([*runs, run(name, "split=random", leak=0.97)])
    text = capsys.readouterr().out
    assert text.count("80.00 ±10.00") == len(METRICS)
    for part in ("[red]:x:", "(simulated)", "same bearings in training and test", "97% of test"):
        assert part in text


def test_a_rank_sweep_keeps_five_metrics_and_the_fit_time_in_80_columns(capsys, monkeypatch):
    for module in ("console", "terminal"):
        monkeypatch.setattr(f"spallbench.report.{module}.width", lambda: 80)
    print_comparison([run("model=idsmm", f"model.rank={rank}", score=1.0) for rank in (1, 10)])
    lines = [line.split() for line in capsys.readouterr().out.splitlines()]
    assert ["10", "1", *["100.00"] * 6, "1.25"] in lines


def test_inputs_are_named_and_their_settings_count_only_within_one():
    runs = [run("model=knn", f"model/input={name}") for name in ("symplectic", "statistics")]
    assert sizes(compare(runs)) == {("SymplecticTransform",): 1, ("Statistics",): 1}
    assert compare([*runs, run("model=knn", "model.input.form=cov")]).columns == [
        "model.input.form",
        "model.input",
    ]
