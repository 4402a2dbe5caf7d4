"""A chart's data as CSV or JSON."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from typing import Any, AnyStr

import numpy as np
from pydantic_core import to_json

from engine.data.spreadsheet import as_text
from engine.records import json_safe
from evoweb.charts.chart import Data

FIRST_ROWS, PIECE_BYTES = 32, 2**21


def csv_pieces(data: Data) -> Iterator[str]:
    """Every row, never thinned. An undefined number is an empty cell."""
    yield _as_csv([map(as_text, data)])

    def lines(rows: slice) -> str:
        return _as_csv(zip(*(_csv_cells(column[rows]) for column in data.values()), strict=True))

    yield from _in_pieces(row_count(data), lines)


def json_pieces(data: Mapping[str, np.ndarray]) -> Iterator[bytes]:
    """An object of lists. An undefined number is null."""
    yield b"{"
    for place, (name, column) in enumerate(data.items()):
        yield b"," * bool(place) + json.dumps(name).encode() + b":["
        yield from _in_pieces(len(column), partial(_json_items, column))
        yield b"]"
    yield b"}"


def row_count(data: Mapping[str, np.ndarray]) -> int:
    return len(next(iter(data.values()), ()))


def _in_pieces(count: int, text_of: Callable[[slice], AnyStr]) -> Iterator[AnyStr]:
    """Each piece has as many rows as the last one showed to fit: a row can be a megabyte long."""
    first, rows = 0, FIRST_ROWS
    while first < count:
        yield (text := text_of(slice(first, first + rows)))
        first, rows = first + rows, max(1, min(32 * rows, rows * PIECE_BYTES // len(text)))


def _json_items(column: np.ndarray, rows: slice) -> bytes:
    values = column[rows]
    if values.dtype.kind == "f":  # several times quicker than the standard library
        text = to_json(values.tolist(), inf_nan_mode="null")
    else:
        text = json.dumps(json_safe(values), separators=(",", ":")).encode()
    return b"," * bool(rows.start) + text[1:-1]


def _csv_cells(values: np.ndarray) -> list[Any]:
    cells = json_safe(values)
    if values.dtype.kind in "biuf":
        return cells
    return [as_text(cell) if isinstance(cell, str) else cell for cell in cells]


def _as_csv(rows: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue()
