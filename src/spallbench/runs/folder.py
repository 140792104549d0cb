"""`<output_dir>/runs/<name>/`: the record of one job."""

import json
import logging
import re
from collections.abc import Collection
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl
import yaml
from omegaconf import OmegaConf

from spallbench.digests import digest
from spallbench.errors import InputError
from spallbench.settings import Settings
from spallbench.storage import lock, publishing, safe_name, write_json

log = logging.getLogger(__name__)

FORMAT = 1
_CONFIG, RESULT = "config.yaml", "result.json"
RECORDINGS = "recordings"  # the table of those that the job selected
_SUPERSEDED = re.compile(r"(.+)-superseded-[0-9a-f]{8}")
FIT_RECORD, FIT_WEIGHTS = "fit.json", "weights.npz"


class Run(NamedTuple):
    folder: Path
    config: dict[str, Any]
    result: dict[str, Any]


def defining_settings(config: dict[str, Any]) -> dict[str, Any]:
    """The settings that say what was run, as opposed to where and how it was shown."""
    trainer = {k: v for k, v in config["trainer"].items() if k != "enable_progress_bar"}
    kept = {key: value for key, value in config.items() if key not in ("output_dir", "logger")}
    return {**kept, "trainer": trainer}


def run_name(settings: Settings) -> str:
    data = settings.data.name + ("-simulated" if settings.simulated else "")
    words = f"{data}-{settings.model.name}-{settings.split.name}-seed{settings.seed}"
    code = digest(defining_settings(settings.model_dump()))[:10]
    return safe_name(f"{words[:100]}-{code}")


def run_folder(settings: Settings) -> Path:
    return Path(settings.output_dir, "runs", run_name(settings))


def fit_folder(output_dir: Path, fit: str, fold: int) -> Path:
    return output_dir / "fits" / fit / f"fold{fold}"


def fit_records(run: Run) -> list[Path]:
    """Where each fold's history is, unless the run folder has been moved away from its fits."""
    output_dir, fit = run.folder.parent.parent, run.result["fit"]
    return [fit_folder(output_dir, fit, fold["fold"]) / FIT_RECORD for fold in run.result["folds"]]


def result_header(settings: Settings, status: str) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "status": status,
        "model": settings.model.name,
        "data": settings.data.name,
        "split": settings.split.name,
        "test_data": settings.split.test_data and settings.split.test_data.name,
        "seed": settings.seed,
        "simulated": settings.simulated,
        "noise": settings.noise.model_dump(),
    }


def write_run(
    settings: Settings,
    result: dict[str, Any],
    tables: dict[str, pl.DataFrame],
    figures: dict[str, bytes],
) -> Run:
    files = {f"{name}.png": png for name, png in figures.items()}
    for name, table in tables.items():
        table.write_parquet(content := BytesIO())
        files[f"{name}.parquet"] = content.getvalue()
    with lock(Path(settings.output_dir), "supersede"):
        _make_way(run_folder(settings), result["fit"])
        run = _write(settings, run_name(settings), result, files)
    for status in ("failed", "skipped"):
        earlier = run.folder.with_name(f"{run.folder.name}-{status}")
        with suppress(OSError):
            (earlier / RESULT).unlink()
            (earlier / _CONFIG).unlink()
            earlier.rmdir()
    return run


def _make_way(folder: Path, fit: str) -> None:
    """A result of other data, code or hardware moves aside, and is never replaced."""

    def aside(own: str) -> Path:
        return folder.with_name(f"{folder.name}-superseded-{digest(own)[:8]}")

    with suppress(InputError):  # nothing whole is there
        if (earlier := read_run(folder).result["fit"]) != fit and not aside(earlier).exists():
            folder.rename(aside(earlier))
            log.info("The earlier result is kept as %s.", aside(earlier).name)
    if aside(fit).is_dir() and not folder.exists():  # an edit was undone
        aside(fit).rename(folder)


def successor_of(folder: Path) -> Path | None:
    """For a superseded run, where the later result of the same settings is."""
    match = _SUPERSEDED.fullmatch(folder.name)
    return folder.with_name(match[1]) if match else None


def superseded_runs(output_dir: Path, names: Collection[str]) -> list[Path]:
    """The folders of the earlier results of the runs with these names."""
    found = sorted(output_dir.glob("runs/*-superseded-*"))
    return [folder for folder in found if (successor_of(folder) or folder).name in names]


def read_table(run: Run, name: str) -> pl.DataFrame | None:
    """None if it is absent or damaged."""
    try:
        return pl.read_parquet((run.folder / f"{name}.parquet").read_bytes())
    except (OSError, pl.exceptions.PolarsError, pl.exceptions.PanicException):
        return None


def write_failure(settings: Settings, status: str, reason: str) -> Run:
    """In a folder of its own, so that it never replaces a result."""
    result = {**result_header(settings, status), "reason": reason}
    return _write(settings, f"{run_name(settings)}-{status}", result, {})


def read_run(folder: Path) -> Run:
    try:
        config = yaml.load((folder / _CONFIG).read_bytes(), yaml.CSafeLoader)
        result = json.loads((folder / RESULT).read_bytes())
        newer = result["format"] > FORMAT
        _ = result["status"], config["model"]  # every run has these
    except (OSError, ValueError, LookupError, TypeError, yaml.YAMLError) as error:
        raise InputError(
            f"{folder} is not a complete run folder ({type(error).__name__}). It needs "
            f"{_CONFIG} and {RESULT}; repeat its job."
        ) from error
    if newer:
        raise InputError(f"{folder} was written by a later spallbench. Upgrade to read it.")
    return Run(folder, config, result)


def _write(settings: Settings, name: str, result: dict[str, Any], files: dict[str, bytes]) -> Run:
    output_dir, config = Path(settings.output_dir), settings.model_dump()
    run = Run(output_dir / "runs" / name, config, result)
    with publishing(output_dir, run.folder, RESULT) as draft:
        OmegaConf.save(config, draft / _CONFIG)
        write_json(draft / RESULT, result)
        for file, content in files.items():
            (draft / file).write_bytes(content)
    return run
