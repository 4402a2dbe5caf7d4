"""Figures that are tables. The page shows each as a real HTML table."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from evoweb.charts.chart import Data, Figure
from evoweb.charts.drawing import number, plain, shortened

MAX_ROWS = 50


class Written(str):
    """A number that is already formatted, or words in its place. It is aligned as numbers are."""


def holds_numbers(column: np.ndarray) -> bool:
    return column.dtype.kind in "iuf" or (len(column) > 0 and isinstance(column[0], Written))


def table(
    data: Data, headings: dict[str, str], note: str = "", shares: Iterable[str] = (), **meta: Any
) -> Figure:
    """The columns that `headings` names. Those in `shares` are written as percentages."""
    shown = {name: data[name] for name in headings if name in data}
    in_percent = set(shares)
    cells = {
        "values": [
            list(map(percent if name in in_percent else _cell, column))
            for name, column in shown.items()
        ],
        "align": ["right" if holds_numbers(column) else "left" for column in shown.values()],
    }
    header = {"values": [plain(headings[name]) for name in shown]}
    trace = {"type": "table", "header": header, "cells": cells}
    return {"data": [trace], "layout": {"meta": {"note": note} | meta}}


def _cell(value: Any) -> str:
    return number(value) if isinstance(value, float | np.number) else plain(value)


def percent(value: Any) -> str:
    return f"{value:.1%}" if value is not None and np.isfinite(value) else "–"


def columns_of(rows: Sequence[object], names: Iterable[str]) -> Data:
    """One column for each of these attributes of the rows."""
    return {name: np.array([getattr(row, name) for row in rows]) for name in names}


def cut_short(texts: np.ndarray, limit: int) -> np.ndarray:
    return np.array([shortened(text, limit) for text in texts], object)
