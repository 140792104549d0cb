"""A report's folder: the page, and each table and figure as files."""

import json
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from spallbench.digests import PACKAGE, digest, python_files, source_digest
from spallbench.errors import InputError, listed
from spallbench.report.collecting import Collection
from spallbench.report.table import Table, as_csv, as_latex, as_markdown, latex_document
from spallbench.storage import lock, replace_bytes

PAGE, _LIST = "index.html", ".report.json"


class Written(NamedTuple):
    """The tables of a report that was written, and its PNG files."""

    tables: list[Table]
    pictures: list[Path]


def is_current(found: Collection, folder: Path) -> bool:
    """Whether `folder` holds the whole report on these runs."""
    with suppress(OSError, ValueError, LookupError):
        stored = json.loads((folder / _LIST).read_bytes())
        complete = all((folder / name).exists() for name in stored["files"])
        return complete and stored["of"] == _state(found, None)
    return False


def write_report(found: Collection, folder: Path, model: str | None = None) -> Written:
    """Writes the page, tables and figures. It replaces an earlier report's files, and no others."""
    from spallbench.report.charts import Chart
    from spallbench.report.contents import contents_of
    from spallbench.report.dashboard import dashboard
    from spallbench.report.drawing import picture_files
    from spallbench.report.views import view_of

    contents = contents_of(found, model)
    parts = [part for section in contents.sections for part in section.parts]
    parts += view_of(found.runs[0]).run_parts(found.runs[0]) if len(found.runs) == 1 else []
    tables = [part for part in parts if isinstance(part, Table)]
    texts = {PAGE: dashboard(contents), "tables.tex": latex_document(tables)}
    for table in tables:
        forms = {"md": as_markdown, "csv": as_csv, "tex": as_latex}
        texts |= {f"{table.name}.{ending}": form(table) for ending, form in forms.items()}
    files = {name: text.encode(errors="replace") for name, text in texts.items()}
    for chart in (part for part in parts if isinstance(part, Chart)):
        files |= picture_files(chart.name, chart.spec)
    _replace_files(folder, files, _state(found, model))
    return Written(tables, [folder / name for name in files if name.endswith(".png")])


def _state(found: Collection, model: str | None) -> str:
    results = [
        [run.folder.name, run.result, run.config["logger"]]
        for run in (*found.runs, *found.failures, *found.superseded)
    ]
    return digest([results, found.plans, model, source_digest(python_files(PACKAGE))])


def _replace_files(folder: Path, files: dict[str, bytes], state: str) -> None:
    with lock(folder, "report"):
        earlier: set[str] = set()
        with suppress(OSError, ValueError, LookupError):
            earlier = set(json.loads((folder / _LIST).read_bytes())["files"])
        if taken := [name for name in files.keys() - earlier if (folder / name).exists()]:
            raise InputError(
                f"{folder} holds {listed(sorted(taken), 3)}, which no report wrote. Move that "
                "away, or choose another folder with --out."
            )
        # Listed first, so that the report after a killed one knows these files as its own.
        replace_bytes(folder / _LIST, json.dumps({"files": sorted(earlier | set(files))}).encode())
        for name, content in files.items():
            replace_bytes(folder / name, content)
        for file in folder.iterdir():
            if file.name in earlier - files.keys():
                file.unlink()
        replace_bytes(folder / _LIST, json.dumps({"files": sorted(files), "of": state}).encode())
