"""`spallbench evaluate`."""

import argparse
import json

from spallbench.cli.choosing import add_run_arguments, run_and_overrides
from spallbench.cli.failures import reporting_failures
from spallbench.cli.messages import show_notes
from spallbench.errors import reworded
from spallbench.report.console import plain_table, show
from spallbench.report.metrics import metrics_of


def main() -> None:
    """Scores a run's model again, and prints the metrics."""
    parser = argparse.ArgumentParser(
        prog="spallbench evaluate",
        formatter_class=argparse.RawDescriptionHelpFormatter,
        description="""\
Score a run's model again, without training it.

  spallbench evaluate RUN noise.snr_db=0
  spallbench evaluate RUN data=mfpt""",
    )
    add_run_arguments(parser)
    parser.add_argument("--fold", type=int, help="for a run with folds, counted from 0")
    parser.add_argument("--json", action="store_true", help="print the scores as JSON")
    options = parser.parse_intermixed_args()
    show_notes()
    with reporting_failures(), reworded({"fold=": "--fold ", "config_dir=": "--config-dir"}):
        run, overrides = run_and_overrides(options)
        from spallbench.api.inspecting import evaluate

        found = evaluate(run, None, overrides, fold=options.fold, config_dir=options.config_dir)
        if options.json:
            print(json.dumps({k: v for k, v in vars(found).items() if k != "predictions"}))
            return
        table = plain_table(["metric"], ["value"])
        for metric in metrics_of(run):
            value = found.metrics[metric.name]
            table.add_row(metric.title, "-" if value is None else metric.shown(value))
        notes = [f"First alarm: {alarm}"] if (alarm := found.metrics.get("first_alarm")) else []
        if found.seen_fraction:
            notes.append(f"Left out: the {found.seen_fraction:.0%} that the model was fitted on.")
        if found.shared_sample_fraction:
            notes.append(
                f"LEAK: {found.shared_sample_fraction:.0%} of the samples are in training."
            )
        if found.shared_bearings:
            notes.append(f"The model was trained on {found.shared_bearings} of these bearings.")
        title = f"Scores on {found.predictions.height:,} windows"
        show(title + (" (simulated)" if found.simulated else ""), table, *notes)
