"""Matrices: as columns of data, and as heat maps."""

import base64
from collections.abc import Iterable
from typing import Any

import numpy as np

from evoweb.charts.chart import Data, Figure
from evoweb.charts.drawing import BLUE, GREY, Trace, figure, plain, translucent

MAX_NUMBERED_COLUMNS, MAX_NUMBERED_ROWS = 12, 25  # beyond these, numbers in cells cannot be read
MAX_ROW_LABEL = 42
MAX_SEPARATED_CELLS = 50  # a side


def matrix_data(corner: str, rows: Any, names: Iterable[str], matrix: np.ndarray) -> Data:
    """A matrix as columns: first the rows' labels, then one column for each of `names`."""
    return {corner: np.asarray(rows)} | dict(zip(names, matrix.T, strict=True))


def matrix_of(data: Data) -> tuple[np.ndarray, np.ndarray]:
    """The rows' labels and the matrix that `matrix_data` was given."""
    labels, *columns = data.values()
    return labels, np.column_stack(columns)


def heatmap(matrix: np.ndarray, unit: str, **more: Any) -> Trace:
    """Sent as bytes, since a matrix as JSON text is several times larger and slower."""
    cells = np.ascontiguousarray(matrix, "u1" if matrix.dtype == np.uint8 else "<f4")
    z = {
        "dtype": cells.dtype.str[1:],
        "bdata": base64.b64encode(cells.tobytes()).decode(),
        "shape": ", ".join(map(str, cells.shape)),
    }
    colorbar = {"title": {"text": plain(unit), "side": "right"}, "thickness": 10, "outlinewidth": 0}
    look: Trace = {"colorscale": "Viridis", "colorbar": colorbar, "hoverongaps": False}
    if "zmin" in more:  # Plotly ignores one end of the scale without the other
        look["zmax"] = max(float(np.nanmax(cells, initial=0)), more["zmin"] + 1e-6)
    return {"type": "heatmap", "z": z, "name": ""} | look | more


def square(trace: Trace, x: dict[str, Any], y: dict[str, Any], note: str = "") -> Figure:
    """A symmetric matrix, with its first row on top."""
    look = {"showgrid": False, "zeroline": False, "constrain": "domain"}
    y = y | look | {"autorange": "reversed", "scaleanchor": "x"}
    return figure([trace], x | look, y, note, meta={"square": True})


def least_width(rows: dict[str, Any], columns: int) -> int:
    """In pixels, for numbered cells beside a labelled axis. A narrower page scrolls."""
    labels = [label.split("<br>") for label in rows["ticktext"]]
    longest = max(len(line) for lines in labels for line in lines)
    return 130 + 6 * longest + 20 * max(map(len, labels)) * min(columns, MAX_NUMBERED_COLUMNS)


def bits(matrix: np.ndarray, hover: str, **more: Any) -> Trace:
    """Ones in blue and zeros in grey, with columns counted from 1. The caption is its key."""
    look = {
        "colorscale": [[0, translucent(GREY, 0.18)], [1, BLUE]],
        "showscale": False,  # a colour bar takes a quarter of the time to draw
        "hovertemplate": f"{hover}: %{{z}}<extra></extra>",
    }
    return heatmap(matrix, "", x0=1, zmin=0, zmax=1, **look, **more)


def counts(matrix: np.ndarray, unit: str) -> Trace:
    """Whole numbers, each written in its cell if there is room."""
    rows, columns = matrix.shape
    has_room = rows <= MAX_NUMBERED_ROWS and columns <= MAX_NUMBERED_COLUMNS
    gap = int(max(rows, columns) <= MAX_SEPARATED_CELLS)
    look = {
        "colorscale": [[0, "#e8f0f7"], [1, "#0b62a4"]],
        "texttemplate": "%{z:,d}" if has_room else "",
        "hovertemplate": f"%{{z:,d}} {unit.lower()}<extra></extra>",
    }
    return heatmap(matrix, unit, zmin=0, xgap=gap, ygap=gap, **look)
