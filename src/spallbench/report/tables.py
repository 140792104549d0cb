"""The tables of a board."""

import re
from collections.abc import Sequence
from typing import Any

from spallbench.report.board import AxisLayout, Board
from spallbench.report.metrics import FIT_SECONDS
from spallbench.report.scores import Score, remarks_on, score, summary
from spallbench.report.table import MISSING, Cell, Table, usual_n
from spallbench.store.folder import StoredRun

_MOST_CLASSES = 40
_NOT_IN_PRINT = ("audit", "precision", "recall", "kappa", "average precision", "window (ms)")


def leaderboard(board: Board) -> Table:
    """The table of all a board's metrics, with its rows in the order of `board.ranked`."""
    view = board.view
    main, *others = (metric.name for metric in view.metrics)
    titles = [view.heading(metric) for metric in view.metrics]
    numbers = ["n", titles[0], *view.beside_the_score, "audit", *titles[1:]]
    numbers += ["window (ms)", "parameters", FIT_SECONDS.title]
    rows: list[list[Cell]] = []
    for labels in board.ranked:
        if not (runs := board.groups[labels]):
            rows.append([*labels, "0", MISSING, *[None] * (len(numbers) - 2)])
            continue
        result = runs[0].result
        rows.append(
            [
                *labels,
                str(len(runs)),
                score(runs, main),
                *view.cells_beside_the_score(board, labels),
                remarks_on([run.result for run in runs]),
                *(score(runs, metric) for metric in others),
                f"{1000 * result['windows']['seconds']:.0f}",
                str(result["parameters"]) if result["parameters"] else None,
                score(runs, "fit_seconds"),
            ]
        )
    notes = [f"{view.scores_are}: mean ±standard deviation over n seeds.", *view.leaderboard_notes]
    title = view.leaderboard_title
    name = f"{board.prefix}leaderboard"
    table = Table(name, title, board.setting, board.columns, numbers, rows, notes)
    return table._replace(
        in_print=table.without(_NOT_IN_PRINT)._replace(notes=notes + board.audit_notes)
    )


def pivot(board: Board, layout: AxisLayout, metric: str) -> Table:
    """A table of one metric, with a column for each value on the axis."""
    rows: list[list[Cell]] = [
        [*labels, *(cell_of(cells.get(value), metric) for value in layout.values)]
        for labels, cells in layout.cells.items()
    ]
    name = re.sub(r"[^a-z0-9_]+", "-", layout.axis.lower())
    title = f"{(words := board.title_of(metric))[0].upper()}{words[1:]} by {layout.axis}"
    headings = [layout.heading(value) for value in layout.values]
    notes = [seeds_note(board, rows), *board.audit_notes]
    return Table(
        f"{board.prefix}by-{name}", title, board.setting, layout.columns, headings, rows, notes
    )


def cell_of(runs: Sequence[StoredRun] | None, metric: str) -> Cell:
    """The cell with these runs' score, or `MISSING` if there are no runs."""
    return score(runs, metric) if runs else MISSING


def seeds_note(board: Board, rows: Sequence[Sequence[Cell]]) -> str:
    """The note that says what a table's scores are, and over how many seeds."""
    if (count := usual_n(rows)) < 2:
        return f"{board.view.scores_are}, of one seed."
    return f"{board.view.scores_are}: mean ±standard deviation over {count} seeds."


def fall(board: Board, layout: AxisLayout) -> Table:
    """The main metric along the axis, and how much worse its last value is than its first."""
    table, first = pivot(board, layout, board.metric), len(layout.columns)
    for row in table.rows:
        leaky, strict = row[first], row[-1]
        if isinstance(leaky, Score) and isinstance(strict, Score):
            worse = (leaky.mean - strict.mean) * (1 if board.main.higher_is_better else -1)
            row.append(f"{worse:.{strict.decimals}f}")
        else:
            row.append(None)
    return table._replace(numbers=[*table.numbers, "fall"])


def audits(board: Board, layout: AxisLayout) -> Table:
    """A table of what test sets share with training, for each value on the axis."""
    keys = ("shared_recordings", "shared_conditions", "shared_bearings")
    rows: list[list[Cell]] = []
    for value in layout.values:
        runs = [run for row in layout.cells.values() for run in row.get(value, [])]
        records: list[Any] = [run.result["audit"] for run in runs]
        if records:
            counts = [[audit[key] for audit in records if audit[key] is not None] for key in keys]
            samples = f"{100 * max(audit['shared_sample_fraction'] for audit in records):.3g}"
            rows.append([value, samples, *(str(max(n)) if n else None for n in counts)])
    numbers = ["test samples (%)", "recordings", "conditions", "bearings"]
    title, note = "What the test set shares with training", "The most in any run and fold."
    return Table(f"{board.prefix}audit", title, board.setting, [layout.axis], numbers, rows, [note])


def recall_by_class(board: Board) -> Table | None:
    """A table of each row's recall by class. None without classes, or with too many."""
    groups = {labels: board.groups[labels] for labels in board.scores}
    classes = list(
        dict.fromkeys(name for runs in groups.values() for name in runs[0].result["classes"])
    )
    if not 0 < len(classes) <= _MOST_CLASSES:
        return None
    rows: list[list[Cell]] = [
        [*labels, *(_recall(runs, name) for name in classes)] for labels, runs in groups.items()
    ]
    notes = [seeds_note(board, rows), "Windows are pooled over the folds.", *board.audit_notes]
    return Table("classes", "Recall by class", board.setting, board.columns, classes, rows, notes)


def _recall(runs: Sequence[StoredRun], name: str) -> Cell:
    return summary([run.result["per_class"].get(name, {}).get("recall") for run in runs])
