"""A table, and its text in each format. Names from users stay text in all of them."""

import csv
import re
from collections.abc import Sequence
from io import StringIO
from itertools import compress
from typing import Any, NamedTuple

from spallbench.report.scores import Score
from spallbench.storage import safe_name

Cell = str | Score | None  # None: the value is not defined
MISSING = "missing"

_LATEX_ROWS = 36  # that fit a page
_LATEX_ESCAPES = str.maketrans(
    {
        **{sign: f"\\{sign}" for sign in "&%$#_{}"},
        **{sign: f"{{{sign}}}" for sign in "[]*-'`"},  # no arguments of \\, and no ligatures
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
    }
)


class Table(NamedTuple):
    """A table of a report, apart from any file format."""

    name: str  # of its files
    title: str
    setting: str  # what all its rows share
    labels: list[str]  # the headings of the columns of text,
    numbers: list[str]  # and of those that follow them
    rows: list[list[Cell]]
    notes: list[str]
    in_print: Any = None  # a narrower Table for LaTeX

    @property
    def headings(self) -> list[str]:
        return [*self.labels, *self.numbers]

    def without(self, numbers: Sequence[str]) -> "Table":
        kept = [True] * len(self.labels) + [heading not in numbers for heading in self.numbers]
        return self._replace(
            numbers=[heading for heading in self.numbers if heading not in numbers],
            rows=[list(compress(row, kept)) for row in self.rows],
        )

    def texts(self) -> list[list[str]]:
        """A score states its own n where that is not the one that the notes give."""
        usual = usual_n(self.rows) if "n" not in self.numbers else None
        return [[_text(cell, usual) for cell in row] for row in self.rows]


def usual_n(rows: Sequence[Sequence[Cell]]) -> int:
    """The largest number of seeds behind any score in these rows."""
    return max((cell.n for row in rows for cell in row if isinstance(cell, Score)), default=0)


def _text(cell: Cell, usual: int | None) -> str:
    if isinstance(cell, Score) and usual not in (None, cell.n):
        return f"{cell} (n={cell.n})"
    return "-" if cell is None else str(cell)


def as_markdown(table: Table) -> str:
    """The table in Markdown, with its title and notes."""

    def escaped(text: str) -> str:
        # An underscore inside a word means nothing in Markdown.
        return re.sub(r"[\\`*\[\]<>&|~$#]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", _one_line(text))

    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join(map(escaped, cells))} |"

    rule = "|" + "---|" * len(table.labels) + "--:|" * len(table.numbers)
    grid = "\n".join([line(table.headings), rule, *map(line, table.texts())])
    parts = [
        f"**{escaped(table.title)}**",
        escaped(table.setting),
        grid,
        *map(escaped, table.notes),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def as_records(table: Table) -> tuple[list[str], list[list[str | float | None]]]:
    """Headings and rows for other programs: each score as its mean, standard deviation and n."""
    headings: list[str] = []
    columns: list[Sequence[str | float | None]] = []
    for heading, cells in zip(table.headings, zip(*table.rows, strict=True), strict=True):
        if any(isinstance(cell, Score) for cell in cells):
            absent = (None, None, 0)
            parts = zip(*(c[:3] if isinstance(c, Score) else absent for c in cells), strict=True)
            kept = 2 if "n" in table.numbers else 3
            headings += [heading, f"{heading} sd", f"{heading} n"][:kept]
            columns += list(parts)[:kept]
        else:
            headings.append(heading)
            columns.append(cells)
    return [*headings, "setting"], [[*row, table.setting] for row in zip(*columns, strict=True)]


def as_csv(table: Table) -> str:
    """The table as CSV, with its notes in a last column. No text can act as a formula."""

    def inert(cell: str | float | None) -> str | float | None:
        if not isinstance(cell, str):
            return cell and round(cell, 6)
        formula = re.match(r"\s*[=+\-@]", cell) and not re.fullmatch(r"[+-]?[\d.]+(e-?\d+)?", cell)
        return f"'{cell}" if formula else cell

    headings, rows = as_records(table)
    notes = [" ".join(table.notes), *[""] * (len(rows) - 1)]
    lines: list[Sequence[str | float | None]] = [
        [*headings, "notes"],
        *([*row, note] for row, note in zip(rows, notes, strict=True)),
    ]
    text = StringIO()
    csv.writer(text).writerows([*map(inert, line)] for line in lines)
    return "\ufeff" + text.getvalue()  # the mark tells spreadsheets that this is UTF-8


def as_latex(table: Table) -> str:
    """A float for `\\input`, or several if it is long. It needs booktabs and graphicx."""

    def escaped(text: str) -> str:
        return re.sub(r"(?<=\w)\{-\}(?=\w)", "-", _one_line(text).translate(_LATEX_ESCAPES))

    def line(cells: Sequence[str]) -> str:
        return " & ".join(map(escaped, cells)) + r" \\"

    table = table.in_print or table
    caption = ". ".join(filter(None, [table.title, table.setting, " ".join(table.notes)]))
    texts, floats = table.texts(), []
    for first in range(0, len(texts), _LATEX_ROWS):
        floats.append(
            [
                r"\begin{table}[htbp]",
                r"\centering\small",
                rf"\caption{{{escaped(f'{table.title}, continued' if first else caption)}}}",
                *([] if first else [rf"\label{{tab:{safe_name(table.name)}}}"]),
                r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
                rf"\begin{{tabular}}{{{'l' * len(table.labels)}{'r' * len(table.numbers)}}}",
                r"\toprule",
                line(table.headings),
                r"\midrule",
                *map(line, texts[first : first + _LATEX_ROWS]),
                r"\bottomrule",
                r"\end{tabular}}",
                r"\end{table}",
            ]
        )
    return "\n\\clearpage\n".join(map("\n".join, floats)) + "\n"


def latex_document(tables: Sequence[Table]) -> str:
    """A LaTeX document of these tables, for the program that their characters need."""
    body = "\\clearpage\n".join(map(as_latex, tables))
    if re.search("[\u2e80-\u9fff\uff00-\uffef]", body):
        program, fonts = "xelatex", r"\usepackage{xeCJK}"
    elif re.search("[^\x00-\xff]", body):
        program, fonts = "xelatex", ""
    else:
        program, fonts = "pdflatex", r"\usepackage[T1]{fontenc}"
    preamble = [f"% !TEX program = {program}", r"\documentclass{article}", fonts]
    preamble += [r"\usepackage{booktabs,graphicx}", r"\usepackage[margin=2cm]{geometry}"]
    return "\n".join([*preamble, r"\begin{document}", body + r"\end{document}", ""])


def _one_line(text: str) -> str:
    return re.sub(r"[\s\x00-\x1f\x7f]+", " ", text)
