"""`<output_dir>/runs/<name>/`: the record of one job."""

import json
import re
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl
from omegaconf import OmegaConf

from spallbench.digests import digest
from spallbench.settings import Settings
from spallbench.storage import publishing, write_json

FORMAT = 1
_CONFIG, _RESULT = "config.yaml", "result.json"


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
    return re.sub(r"[^\w-]", "_", f"{words[:100]}-{code}")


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
    run = _write(settings, run_name(settings), result, files)
    for status in ("failed", "skipped"):
        earlier = run.folder.with_name(f"{run.folder.name}-{status}")
        with suppress(OSError):
            (earlier / _RESULT).unlink()
            (earlier / _CONFIG).unlink()
            earlier.rmdir()
    return run


def write_failure(settings: Settings, status: str, reason: str) -> Run:
    """In a folder of its own, so that it never replaces a result."""
    result = {**result_header(settings, status), "reason": reason}
    return _write(settings, f"{run_name(settings)}-{status}", result, {})


def read_run(folder: Path) -> Run:
    config: Any = OmegaConf.to_container(OmegaConf.load(folder / _CONFIG))
    return Run(folder, config, json.loads((folder / _RESULT).read_bytes()))


def _write(settings: Settings, name: str, result: dict[str, Any], files: dict[str, bytes]) -> Run:
    output_dir, config = Path(settings.output_dir), settings.model_dump()
    run = Run(output_dir / "runs" / name, config, result)
    with publishing(output_dir, run.folder, _RESULT) as draft:
        OmegaConf.save(config, draft / _CONFIG)
        write_json(draft / _RESULT, result)
        for file, content in files.items():
            (draft / file).write_bytes(content)
    return run
