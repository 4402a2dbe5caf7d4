"""Predictions as JSON or CSV. This needs no Django."""

import csv
import io
import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from operator import add
from typing import Any, cast

import numpy as np
import pandas as pd

from engine.data.cells import Cells, Column, unique_names
from engine.data.options import parse_options
from engine.data.rows import open_rows
from engine.data.sources import Source
from engine.data.spreadsheet import as_text
from engine.data.values import text_of
from engine.models import Model

BLOCK_CELLS = 200_000  # turned into Python objects at a time


@dataclass
class Scored:
    """Predictions are made as they are written out, a block of rows at a time."""

    model: Model
    rows: pd.DataFrame
    cells: Cells
    decimal_comma: bool  # in the file

    @property
    def classes(self) -> list[Any]:
        """Those that have a probability."""
        return self.model.classes or [] if self.model.has_probabilities else []

    @property
    def notices(self) -> list[str]:
        return self.cells.notices + self.model.notices(self.rows)

    @property
    def lines(self) -> np.ndarray:
        """Of every row below the header. Totals and footnotes keep their place, unpredicted."""
        others = (rows.lines for rows in self.cells.left_out)
        return np.sort(np.concatenate([self.cells.lines, *others]))

    def places(self, rows: int) -> list[tuple[int, str]]:
        """Of the first few: the number in the file, and why it has no prediction, if so."""
        reasons = {
            line: left.reason for left in self.cells.left_out for line in left.lines[:rows].tolist()
        }
        return [(line, reasons.get(line, "")) for line in self.lines[:rows].tolist()]

    def json_pieces(self, rows: int | None = None, **more: Any) -> Iterator[str]:
        """One object. `rows` keeps it to the first few, and `more` are further entries."""
        lines, predictions = self.lines, []

        def probabilities() -> Iterator[list[float]]:
            for predicted, chances in self.model.answers(self.rows[:rows]):
                predictions.extend(predicted.tolist())
                if self.classes and chances is not None:
                    yield from map(np.ndarray.tolist, chances)

        about = {"rows": len(lines), "classes": self.model.classes, "notices": self.notices} | more
        yield json.dumps(about)[:-1] + ', "probabilities": '
        if self.classes:
            yield from self._json_list(self._placed(probabilities(), lines[:rows], None))
        else:
            yield json.dumps(next(probabilities(), None))  # null, once every row is predicted
        yield ', "predictions": '
        yield from self._json_list(self._placed(iter(predictions), lines[:rows], None))
        yield "}"

    def _json_list(self, items: Iterator[Any]) -> Iterator[str]:
        yield "["
        for place, block in enumerate(_blocks(items, 1 + len(self.classes))):
            yield ", " * bool(place) + json.dumps(block)[1:-1]
        yield "]"

    def csv_pieces(self, with_columns: bool = False) -> Iterator[str]:
        """`with_columns`: after the file's own, with its separator and decimal mark."""
        names = ["prediction", *(f"probability[{label}]" for label in self.classes)]
        answers = self._written(with_columns and self.decimal_comma)
        blank, separator = ("",) * len(names), ","
        if with_columns:
            own_names, columns, lines = _as_written(self.cells)
            names = [*own_names, *unique_names([*own_names, *names])[len(own_names) :]]
            rows: Iterator[Any] = map(add, _rows_of(columns), self._placed(answers, lines, blank))
            separator = self.cells.separator if self.cells.separator in (";", "\t") else ","
        else:
            rows = self._placed(answers, self.lines, blank)
        for block in _blocks(chain([map(as_text, names)], rows), len(names)):
            text = io.StringIO()
            csv.writer(text, delimiter=separator, lineterminator="\n").writerows(block)
            yield text.getvalue()

    def _written(self, decimal_comma: bool) -> Iterator[tuple[Any, ...]]:
        safe = {label: as_text(str(label)) for label in self.model.classes or ()}
        for predicted, chances in self.model.answers(self.rows):
            labels = [list(map(safe.get, predicted.tolist()))] if safe else []
            numbers = [] if safe else [predicted.tolist()]
            numbers += chances.T.tolist() if self.classes and chances is not None else []
            if decimal_comma:
                numbers = [[str(value).replace(".", ",") for value in one] for one in numbers]
            yield from zip(*labels, *numbers, strict=True)

    def _placed(self, answers: Iterator[Any], lines: np.ndarray, blank: Any) -> Iterator[Any]:
        """One for each of these lines: its answer, or `blank` if it holds no data."""
        is_data = np.isin(lines, self.cells.lines).tolist()
        return (next(answers) if data else blank for data in is_data)


def _blocks(rows: Iterator[Any], width: int) -> Iterator[list[Any]]:
    return iter(lambda: list(islice(rows, 1 + BLOCK_CELLS // width)), [])


def _as_written(cells: Cells) -> tuple[list[str], list[Column], np.ndarray]:
    """The file's names and columns, and the lines that they hold: all those below the header."""
    grid, names = cells.written, list(cells.columns)
    if grid is None:
        return names, list(cells.columns.values()), cells.lines
    header = cast(int, cells.layout["header"])
    first = int(np.searchsorted(grid.lines, header, "right"))
    if header:
        written = grid.rows(np.array([first - 1]))[0]
        one_short = len(names) == len(written) and names[0] in cells.unnamed and written[0].strip()
        names = ["", *written[:-1]] if one_short else written  # R does not name its row names
    else:
        names = unique_names([""] * len(grid.columns))
    return names, [column[first:] for column in grid.columns], grid.lines[first:]


def _rows_of(columns: list[Column]) -> Iterator[tuple[str, ...]]:
    size = 1 + BLOCK_CELLS // len(columns)

    def block(start: int) -> Iterator[tuple[str, ...]]:
        parts = (column[start : start + size].to_pylist() for column in columns)
        texts = ([as_text(c if isinstance(c, str) else text_of(c)) for c in p] for p in parts)
        return zip(*texts, strict=True)

    return chain.from_iterable(map(block, range(0, len(columns[0]), size)))


def score(model: Model, source: Source, options: dict[str, Any]) -> Scored:
    rows, numbers = open_rows(source, model.columns, model.encoding.reading, parse_options(options))
    return Scored(model, rows, numbers.cells, numbers.has_decimal_comma)
