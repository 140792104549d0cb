"""`<output_dir>/fits/<hash>/fold<k>/`: the weights and history of each fit, stored once."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import BadZipFile

import numpy as np

from spallbench.runs.folder import FORMAT
from spallbench.runs.identity import fit_hash
from spallbench.storage import lock, publishing, write_json

_WEIGHTS, _RECORD = "weights.npz", "fit.json"


class Fit(NamedTuple):
    weights: dict[str, np.ndarray]
    history: list[dict[str, float]]
    facts: dict[str, Any]  # such as the best epoch
    seconds: float
    threads: int  # they change the order of sums, and so the last digits


def stored_or_new(
    output_dir: Path, identity: dict[str, Any], fold: int, train: Callable[[], Fit]
) -> tuple[Fit, bool]:
    """The fit, and whether it was reused. A parallel job that needs the same fit waits for it."""
    name = fit_hash(identity)
    folder = output_dir / "fits" / name / f"fold{fold}"
    with lock(output_dir, f"{name}-{fold}"):
        if stored := _load(folder):
            return stored, True
        fit = train()
        record = {"format": FORMAT, **fit._asdict(), "identity": identity}
        with publishing(output_dir, folder, _RECORD) as draft:
            np.savez(draft / _WEIGHTS, allow_pickle=False, **record.pop("weights"))
            write_json(draft / _RECORD, record)
        return fit, False


def _load(folder: Path) -> Fit | None:
    """None if the fit is absent or damaged."""
    try:
        record = json.loads((folder / _RECORD).read_bytes())
        with (folder / _WEIGHTS).open("rb") as file:
            weights = dict(np.load(file))
        return Fit(
            weights, record["history"], record["facts"], record["seconds"], record["threads"]
        )
    except (FileNotFoundError, EOFError, KeyError, ValueError, BadZipFile):
        return None
