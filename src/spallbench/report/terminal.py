"""Results as the terminal shows them."""

from collections.abc import Sequence
from statistics import fmean, stdev
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Table

from spallbench.report.comparison import compare
from spallbench.runs.folder import Run

_METRICS = {
    "balanced_accuracy": "balanced accuracy",
    "accuracy": "accuracy",
    "precision": "precision",
    "recall": "recall",
    "f1": "F1",
    "kappa": "kappa",
    "auroc": "AUROC",
}


def one_line(run: Run) -> str:
    result = run.result
    remarks = ["simulated" * result["simulated"], shared_with_training([result])]
    return (
        f"Balanced accuracy {result['metrics']['balanced_accuracy']:.2%} "
        f"({'; '.join(filter(None, remarks))})."
    )


def shared_with_training(results: Sequence[dict[str, Any]]) -> str:
    """The worst that the audits found."""
    if fraction := max(result["audit"]["shared_sample_fraction"] for result in results):
        return f"LEAK: {100 * fraction:.3g}% of test samples are also in training"
    if any(result["audit"]["shared_bearings"] for result in results):
        return "same bearings in training and test"
    return "unseen bearings"


def print_classes(run: Run) -> None:
    result, roles, metrics = run.result, ("train", "val", "test"), ("precision", "recall", "f1")
    table = _table(["class"], [*roles, *(_METRICS[metric] for metric in metrics)])
    for name in result["classes"]:
        windows, scores = result["windows"]["per_class"][name], result["per_class"][name]
        counts = (f"{windows[role]:,}" for role in roles)
        table.add_row(name, *counts, *(_percent([scores[metric]]) for metric in metrics))
    _print("Windows and test scores (%) by class" + " (simulated)" * result["simulated"], table)


def print_comparison(runs: Sequence[Run]) -> None:
    common, columns, groups = compare(runs)
    notes = [shared_with_training([run.result for run in group]) for group in groups.values()]
    numbers = {note: f"[{number}]" for number, note in enumerate(dict.fromkeys(notes), start=1)}
    marked = len(numbers) > 1
    table = _table(columns, ["n", *_METRICS.values(), *["audit"] * marked])
    for (values, group), note in zip(groups.items(), notes, strict=True):
        scores = (_percent([run.result["metrics"][name] for run in group]) for name in _METRICS)
        table.add_row(*values, str(len(group)), *scores, *[numbers[note]] * marked)
    pooled = any(len(group) > 1 for group in groups.values())
    title = "Test scores (%)" + ", mean ±standard deviation over n seeds" * pooled
    setting = ", ".join(f"{key}={value}" for key, value in common.items())
    footer = [f"{number if marked else 'Audit:'} {note}" for note, number in numbers.items()]
    _print("\n".join(filter(None, [title, setting])), table, *footer)


def _percent(values: Sequence[Any]) -> str:
    if None in values:
        return "-"
    spread = f" ±{100 * stdev(values):.2f}" if len(values) > 1 else ""
    return f"{100 * fmean(values):.2f}{spread}"


def _table(labels: Sequence[str], numbers: Sequence[str]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for heading in labels:
        table.add_column(heading, overflow="fold")
    for heading in numbers:
        table.add_column(heading, justify="right", overflow="fold")
    return table


def _print(*parts: object) -> None:
    # Class names are the user's text, never markup.
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = 1000
    console.print()
    for part in parts:
        console.print(part)
