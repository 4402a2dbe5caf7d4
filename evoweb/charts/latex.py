"""A chart's data as a LaTeX table."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from engine.latex import latex_text
from evoweb.charts.chart import Data
from evoweb.charts.drawing import number
from evoweb.charts.tables import Written, holds_numbers

_NUMBER = re.compile(r"(-?[\d,.]+)(?:e([-+]\d+))?(%?)")


def latex_pieces(data: Data, headings: list[str] | None = None) -> Iterator[str]:
    """A tabular, with numbers rounded as on the page."""
    aligned = "".join("r" if holds_numbers(column) else "l" for column in data.values())
    yield f"% Needs \\usepackage{{booktabs}}\n\\begin{{tabular}}{{{aligned}}}\n\\toprule\n"
    yield _row(headings or data) + "\\midrule\n"
    yield from map(_row, zip(*data.values(), strict=True))
    yield "\\bottomrule\n\\end{tabular}\n"


def _row(row: Iterable[Any]) -> str:
    # The braces keep a cell that begins with [ or * from being read as part of the line break.
    return "{}" + " & ".join(map(_cell, row)) + " \\\\\n"


def _cell(value: Any) -> str:
    if value is None or (isinstance(value, int | float | np.number) and type(value) is not bool):
        value = Written(number(value))
    if not (parts := isinstance(value, Written) and _NUMBER.fullmatch(value)):
        return "--" if value == "–" else latex_text(" ".join(str(value).split()))
    power = rf" \times 10^{{{int(parts[2])}}}" if parts[2] else ""
    return "$" + parts[1].replace(",", "{,}") + power + r"\%" * len(parts[3]) + "$"
