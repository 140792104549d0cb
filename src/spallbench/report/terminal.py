"""Results as the terminal shows them."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

from spallbench.report import detectors
from spallbench.report.comparison import compare
from spallbench.report.console import plain_table, show, width
from spallbench.report.scores import METRICS, remarks_on, summary
from spallbench.report.table import Table
from spallbench.runs.folder import Run
from spallbench.splits.planning import describe_roles

# As the terminal narrows, these columns go in turn.
_DISPENSABLE = {
    "classification": (["AUROC"], ["accuracy", "precision", "recall", "kappa"], ["fit (s)"]),
    "detection": (["fit (s)"], ["precision"], ["average precision", "F1"]),
}


def one_line(run: Run) -> str:
    result = run.result
    remarks = "; ".join(filter(None, ["simulated" * result["simulated"], remarks_on([result])]))
    if result["task"] == "detection":
        return f"{detectors.headline(result)} ({remarks})."
    return f"Balanced accuracy {result['metrics']['balanced_accuracy']:.2%} ({remarks})."


def print_details(run: Run) -> None:
    if run.result["task"] == "detection":
        detectors.print_verdicts(run)
        return
    _print_classes(run)
    result = run.result
    if result["per_part"] and any("+" in name for name in result["classes"]):
        table = plain_table(["part"], ["windows", "precision", "recall", "F1"])
        for part, scores in result["per_part"].items():
            shown = (_percent([scores[name]]) for name in ("precision", "recall", "f1"))
            table.add_row(part, f"{scores['support']:,}", *shown)
        show("Detection of each faulty part (%)", table)
    if len(result["folds"]) > 1:
        roles = [describe_roles(fold["roles"], fold["held_out"]) for fold in result["folds"]]
        headings = ["training", "validation", "test"] if all(roles) else []
        table = plain_table(["fold", *headings], ["test windows", "balanced accuracy"])
        for fold, own in zip(result["folds"], roles, strict=True):
            score = _percent([fold["metrics"]["balanced_accuracy"]])
            names = own.values() if headings else []
            table.add_row(str(fold["fold"]), *names, f"{fold['windows']['test']:,}", score)
        show("Folds, whose mean is the score (%)", table)


def _print_classes(run: Run) -> None:
    result, roles, metrics = run.result, ("train", "val", "test"), ("precision", "recall", "f1")
    table = plain_table(["class"], [*roles, "precision", "recall", "F1"])
    for name in result["classes"]:
        windows, scores = result["windows"]["per_class"][name], result["per_class"][name]
        counts = (f"{windows[role]:,}" for role in roles)
        table.add_row(name, *counts, *(_percent([scores[metric]]) for metric in metrics))
    show("Windows and test scores (%) by class" + " (simulated)" * result["simulated"], table)


def print_comparison(runs: Sequence[Run]) -> None:
    by_task = {task: [run for run in runs if run.result["task"] == task] for task in METRICS}
    for task, own in by_task.items():
        # A run without a known onset has alarms, but no scores.
        if any(run.result["metrics"][name] is not None for run in own for name in METRICS[task]):
            _print_scores(own, task)
    if by_task["detection"]:
        detectors.print_alarms(by_task["detection"])


def _print_scores(runs: Sequence[Run], task: str) -> None:
    _, columns, groups = comparison = compare(runs)
    notes = [remarks_on([run.result for run in group]) for group in groups.values()]
    numbers = {note: f"[{number}]" for number, note in enumerate(dict.fromkeys(notes), start=1)}
    marked = len(numbers) > 1
    rows = [
        _scores(group, task) | ({"audit": numbers[note]} if marked else {})
        for group, note in zip(groups.values(), notes, strict=True)
    ]
    room = width() - sum(max(map(len, cells)) + 2 for cells in zip(columns, *groups, strict=True))
    shown = _fitting_columns(rows, room, task)
    table = plain_table(columns, shown)
    for values, row in zip(groups, rows, strict=True):
        table.add_row(*values, *(row[heading] for heading in shown))
    pooled = any(len(group) > 1 for group in groups.values())
    title = "Test scores (%)" + ", mean ±standard deviation over n seeds" * pooled
    footer = [f"{number if marked else 'Audit:'} {note}" for note, number in numbers.items()]
    show("\n".join(filter(None, [title, comparison.setting])), table, *footer)


def _scores(group: Sequence[Run], task: str) -> dict[str, str]:
    results = [run.result for run in group]
    seconds = fmean(result["timing"]["fit_seconds"] for result in results)
    return {
        "n": str(len(group)),
        **{
            shown: _percent([r["metrics"][key] for r in results])
            for key, shown in METRICS[task].items()
        },
        "fit (s)": f"{seconds:.2f}" if seconds < 10 else f"{seconds:.0f}",
    }


def _fitting_columns(rows: Sequence[dict[str, str]], room: int, task: str) -> list[str]:
    """A heading may break between its words."""
    widths = {
        heading: 2 + max(map(len, [*heading.split(), *(row[heading] for row in rows)]))
        for heading in rows[0]
    }
    for headings in _DISPENSABLE[task]:
        if sum(widths.values()) - 2 > room:
            widths = {heading: size for heading, size in widths.items() if heading not in headings}
    return list(widths)


def _percent(values: Sequence[Any]) -> str:
    return str(summary(values) or "-")


def print_table(table: Table) -> None:
    shown = plain_table(table.labels, table.numbers)
    for row in table.texts():
        shown.add_row(*row)
    show(f"{table.title}\n{table.setting}".strip(), shown, *table.notes)
