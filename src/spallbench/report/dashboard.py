"""`index.html`: one page that holds its data, its style and its scripts."""

import base64
import gzip
import html
import json
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files
from string import Template
from typing import Any

from spallbench.figures.vega import STYLE
from spallbench.report.board import Board
from spallbench.report.charts import MOST_CURVES, Chart
from spallbench.report.contents import Contents
from spallbench.report.drawing import chart_script
from spallbench.report.table import Table
from spallbench.report.views import view_of
from spallbench.store.folder import StoredRun


def dashboard(contents: Contents) -> str:
    """The HTML of a report's page, which needs no other file."""
    runs = [run for board in contents.boards for group in board.groups.values() for run in group]
    data = {
        "summary": _summary(contents, runs),
        "command": contents.command,
        "simulated": sum(run.result["simulated"] for run in runs),
        "runCount": len(runs),
        "style": STYLE,
        "mostCurves": MOST_CURVES,
        "sections": [
            {"title": title, "parts": [*map(_part, parts)]} for title, parts in contents.sections
        ],
        "boards": {f"{board.prefix}leaderboard": _rows(board) for board in contents.boards},
    }
    page = files("spallbench.report") / "page"
    return Template((page / "page.html").read_text(encoding="utf-8")).substitute(
        title=html.escape(contents.title),
        style=(page / "page.css").read_text(encoding="utf-8"),
        # Without a "<", no text can end the script element.
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
        charts=chart_script(),
        script=(page / "page.js").read_text(encoding="utf-8"),
    )


def _summary(contents: Contents, runs: list[StoredRun]) -> str:
    models, seeds = ({run.result[key] for run in runs} for key in ("model", "seed"))
    counts = {"run": len(runs), "model": len(models), "seed": len(seeds)}
    words = ", ".join(
        f"{count:,} {noun}{'' if count == 1 else 's'}" for noun, count in counts.items()
    )
    return " · ".join(filter(None, [words, *(board.setting for board in contents.boards)]))


def _part(part: Chart | Table) -> dict[str, Any]:
    if isinstance(part, Chart):
        return {"spec": part.spec, "byRow": part.by_row}
    return part._asdict() | {"rows": part.texts()}


def _rows(board: Board) -> list[dict[str, Any]]:
    """For each row of the leaderboard, its runs. The page unpacks one when it is shown."""
    runs = [run for group in board.groups.values() for run in group]
    with ThreadPoolExecutor(4) as pool:  # polars and gzip work without the interpreter's lock
        views = dict(zip((run.folder for run in runs), pool.map(_packed, runs), strict=True))
    return [
        {
            "name": board.named(labels) or board.setting,
            "runs": [
                {"seed": run.result["seed"], "folder": run.folder.name, "view": views[run.folder]}
                for run in sorted(board.groups[labels], key=lambda run: run.result["seed"])
            ],
        }
        for labels in board.ranked
    ]


def _packed(run: StoredRun) -> str:
    text = json.dumps([*map(_part, view_of(run).run_parts(run))], separators=(",", ":"))
    return base64.b64encode(gzip.compress(text.encode(), 1, mtime=0)).decode()
