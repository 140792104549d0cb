"""What `spallbench data check` prints."""

from collections.abc import Iterable

import polars as pl

from spallbench.datasets.inspection import AMPLITUDE_WINDOW, Inspection
from spallbench.datasets.task import meaning_of
from spallbench.errors import listed
from spallbench.report.console import plain_table, show

_MOST_LINES = 20


def print_inspection(found: Inspection) -> None:
    """Prints a table of the classes, and then what is wrong with the recordings."""
    selection, source = found.selection, found.selection.source
    where = "simulated" if source.data.simulated else selection.root
    heading = f"data={source.data.name} ({where}); channels: {listed(source.channels)}"
    table = plain_table(
        ["class", "read as"], ["recordings", "bearings", "conditions", "seconds", "Hz", "rpm"]
    )
    for name in found.catalog.classes if found.catalog else []:
        items = [item for item in found.loaded if item.label == name]
        table.add_row(
            name,
            listed(dict.fromkeys(meaning_of(item.recording) for item in items), 3),
            f"{len(items):,}",
            str(len({r.bearing for item in items if (r := item.recording).bearing_stated}) or "-"),
            str(len({item.recording.condition for item in items} - {None}) or "-"),
            f"{sum(item.entry.length / item.entry.fs for item in items):,.1f}",
            _extent(item.entry.fs for item in items),
            _extent(item.recording.rpm for item in items),
        )
    show(heading, table)

    notes = [
        f"{item.recording.name}: {item.entry.note}" for item in found.loaded if item.entry.note
    ]
    notes += [
        f"The class {name} shows no sign of a turning machine; check its sensor."
        for name in found.classes_without_machine
    ]
    findings = {
        "Unusable, which stops a job": found.unreadable,
        "Missing classes": selection.absent_classes,
        "Missing recordings": selection.missing,
        "Duplicate or overlapping signals": found.duplicates,
        "Dead signals": found.dead,
        "Clipped signals": found.clipped,
        "Remarks": notes,
    }
    lines = []
    for title, entries in findings.items():
        if title.startswith("Missing") and entries:
            lines.append(f"{title}: {len(entries):,} ({listed(entries)})")
        elif entries or title != "Remarks":
            lines.append(f"{title}: {len(entries) or 'none'}")
            lines += [f"  {entry}" for entry in entries[:_MOST_LINES]]
            if len(entries) > _MOST_LINES:
                lines.append("  ...")
    show(*lines)
    if found.amplitude_accuracy is not None:
        show(
            f"Amplitude alone predicts the label with {found.amplitude_accuracy:.1%} balanced "
            f"accuracy; chance is {1 / len(selection.classes):.1%}.",
            f"(The RMS of {AMPLITUDE_WINDOW:,} samples, split by time.)",
        )


def print_runs(spans_by_run: Iterable[pl.DataFrame]) -> None:
    """Prints how `split=life` orders and divides the snapshots."""
    table = plain_table(["fold", "role", "assumed", "first", "last"], ["snapshots"])
    for spans in spans_by_run:
        for part in spans.partition_by("role", "state", maintain_order=True):
            fold, role, state, first = part.select("fold", "role", "state", "recording").row(0)
            role = "calibration" if role == "val" else role
            table.add_row(str(fold), role, state, first, part["recording"][-1], f"{part.height:,}")
    show("Snapshots in order", table)


def _extent(values: Iterable[float | None]) -> str:
    known = sorted({value for value in values if value})
    return " to ".join(f"{value:g}" for value in dict.fromkeys(known[:1] + known[-1:])) or "-"
