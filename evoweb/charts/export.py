"""A chart's data as a CSV file."""

import csv
import io
from collections.abc import Iterable, Iterator
from typing import Any

from engine.data.spreadsheet import as_text
from engine.records import json_safe
from evoweb.charts.chart import Data

CELLS_A_PIECE = 50_000


def csv_pieces(data: Data) -> Iterator[str]:
    """Every row, never thinned. An undefined number is an empty cell."""
    yield _as_csv([data])
    rows = max(1, CELLS_A_PIECE // len(data))
    for first in range(0, len(next(iter(data.values()))), rows):
        columns = [json_safe(column[first : first + rows]) for column in data.values()]
        yield _as_csv(zip(*columns, strict=True))


def _as_csv(rows: Iterable[Iterable[Any]]) -> str:
    text = io.StringIO()
    safe = ([as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    csv.writer(text).writerows(safe)
    return text.getvalue()
