"""A chart's data as a file."""

import csv
import io
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from engine.data.spreadsheet import as_text
from engine.records import json_safe
from evoweb.charts.chart import Data
from evoweb.charts.drawing import number

CELLS_A_PIECE = 50_000
LATEX_TEXT = str.maketrans(
    {symbol: f"\\{symbol}" for symbol in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "×": r"$\times$"}
)


def csv_pieces(data: Data) -> Iterator[str]:
    """Every row, never thinned. An undefined number is an empty cell."""
    yield _as_csv([data])
    rows = max(1, CELLS_A_PIECE // len(data))
    for first in range(0, len(next(iter(data.values()))), rows):
        columns = [json_safe(column[first : first + rows]) for column in data.values()]
        yield _as_csv(zip(*columns, strict=True))


def latex_pieces(data: Data, headings: list[str] | None = None) -> Iterator[str]:
    """A tabular, with numbers rounded as on the page."""
    aligned = "".join("r" if column.dtype.kind in "iuf" else "l" for column in data.values())
    yield f"% Needs \\usepackage{{booktabs}}\n\\begin{{tabular}}{{{aligned}}}\n\\toprule\n"
    yield _as_latex(headings or data) + "\\midrule\n"
    yield from map(_as_latex, zip(*data.values(), strict=True))
    yield "\\bottomrule\n\\end{tabular}\n"


def _as_latex(row: Iterable[Any]) -> str:
    # The braces keep a cell that begins with [ or * from being read as part of the line break.
    return "{}" + " & ".join(map(_latex_cell, row)) + " \\\\\n"


def _latex_cell(value: Any) -> str:
    if value is None or (isinstance(value, float | np.floating) and not np.isfinite(value)):
        return "--"
    if isinstance(value, bool) or not isinstance(value, int | float | np.number):
        return " ".join(str(value).split()).translate(LATEX_TEXT)
    digits, _, power = number(value).replace(",", "{,}").partition("e")
    return f"${digits} \\times 10^{{{int(power)}}}$" if power else f"${digits}$"


def _as_csv(rows: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    safe = ([as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    csv.writer(text).writerows(safe)
    return text.getvalue()
