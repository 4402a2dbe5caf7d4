"""Turns typed columns into the matrix that learners read, by what the training rows hold."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from engine.data.values import Reading
from engine.wording import counted

if TYPE_CHECKING:
    import pandas as pd

    from engine.data.table import Table

MAX_CATEGORIES = 255  # a column's commonest; with "missing" they fill one byte
_BATCH_CELLS = 2**17


@dataclass(frozen=True)
class Encoding:
    """A number stays itself and a category becomes its index.

    A blank is NaN, and so is a category that was not learned.
    """

    columns: dict[str, list[str] | None]  # the categories, or None for a number
    target: str
    classes: list[Any] | None  # the labels as in the file, or None for regression
    with_blanks: list[str]  # the columns in which some training row was blank
    reading: Reading = field(default_factory=Reading)

    @cached_property
    def names(self) -> list[str]:
        return list(self.columns)

    @cached_property
    def levels(self) -> np.ndarray:
        """The number of categories in each column; 0 for a number."""
        counts = [0 if known is None else max(len(known), 1) for known in self.columns.values()]
        return np.array(counts, np.int64)

    def record(self) -> dict[str, Any]:
        """Plain JSON. The columns are a list, since a database may reorder an object's keys."""
        columns = [[name, known] for name, known in self.columns.items()]
        named = {"target": self.target, "classes": self.classes, "with_blanks": self.with_blanks}
        return {"columns": columns} | named | {"reading": vars(self.reading)}

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Encoding:
        named = record["target"], record["classes"], record["with_blanks"]
        return cls(dict(record["columns"]), *named, Reading.stored_in(record))

    def matrix(self, given: Columns, rows: np.ndarray | None = None) -> np.ndarray:
        """(rows, columns) float64."""
        matrix, start = np.empty((given.rows if rows is None else len(rows), len(self.columns))), 0
        for batch in self._by_column(given, rows):
            matrix[start : start + batch.shape[1]] = batch.T
            start += batch.shape[1]
        return matrix

    def batches(self, given: Columns) -> Iterator[np.ndarray]:
        """The matrix in parts, at least one, that stay in the cache while members read them."""
        return (batch.T.copy() for batch in self._by_column(given, None))

    def _by_column(self, given: Columns, rows: np.ndarray | None) -> Iterator[np.ndarray]:
        count = given.rows if rows is None else len(rows)
        size = max(_BATCH_CELLS // max(len(self.columns), len(self.classes or ())), 1024)
        codes = {
            name: self._codes(given, name) for name in self.columns if name in given.categories
        }
        for start in range(0, max(count, 1), size):
            part = slice(start, start + size) if rows is None else rows[start : start + size]
            batch = np.empty((len(self.columns), min(size, count - start)))
            for place, name in enumerate(self.columns):
                values = given.values[name][part]
                batch[place] = codes[name][values] if name in codes else values
            yield batch

    def _codes(self, given: Columns, name: str) -> np.ndarray:
        """What each of the rows' own codes becomes; the last is for a blank."""
        index = {category: code for code, category in enumerate(self.columns[name] or ())}
        return np.array([*(index.get(label, np.nan) for label in given.categories[name]), np.nan])

    def notices(self, given: Columns, blank_rule: str) -> list[str]:
        """What in these rows the training rows never showed, and how it is treated."""
        notices, blanks = [], []
        for name in self.columns:
            if name not in self.with_blanks and (count := int(given.blank(name).sum())):
                blanks.append(
                    repr(name) + (f" ({counted(count, 'row')})" if given.rows > 1 else "")
                )
        if blanks:
            notices.append(f"Blank here, but never in training: {', '.join(blanks)}. {blank_rule}")
        for name, known in self.columns.items():
            if known is not None:
                counts = np.bincount(given.values[name] + 1)[1:]
                found = dict(zip(given.categories[name], counts.tolist(), strict=False))
                learned = set(known)
                if new := [value for value in found if found[value] and value not in learned]:
                    notices.append(
                        f"Column {name!r} has a category that the model did not learn, such as "
                        f"{new[0]!r}, in {counted(sum(map(found.__getitem__, new)), 'row')}. "
                        "It is treated as a blank."
                    )
        return notices


class Columns:
    """A typed frame's columns as plain arrays, taken out once because pandas is slow to ask."""

    def __init__(
        self, frame: pd.DataFrame, names: list[str], reading: Reading | None = None
    ) -> None:
        self.rows, self.reading = len(frame), reading or Reading()
        self.values: dict[str, np.ndarray] = {}  # numbers, or category codes with -1 for a blank
        self.categories: dict[str, list[Any]] = {}
        by_name = {}  # a frame of numbers alone gives them all at once
        if all(isinstance(dtype, np.dtype) and dtype.kind in "if" for dtype in frame.dtypes):
            by_name = dict(zip(frame.columns.tolist(), frame.to_numpy(np.float64).T, strict=True))
        for name in names:
            column = by_name[name] if name in by_name else frame[name].array
            if not hasattr(column, "categories"):
                self.values[name] = np.asarray(column, np.float64)
            else:
                self.values[name] = column.codes.astype(np.int32)
                self.categories[name] = column.categories.tolist()

    def blank(self, name: str) -> np.ndarray:
        return self.values[name] < 0 if name in self.categories else np.isnan(self.values[name])

    def commonest(self, name: str, rows: np.ndarray) -> list[str] | None:
        if name not in self.categories:
            return None
        counts = np.bincount(self.values[name][rows] + 1)[1:]
        codes = np.flatnonzero(counts)
        if len(codes) > MAX_CATEGORIES:
            codes = np.sort(np.argsort(-counts, kind="stable")[:MAX_CATEGORIES])
        return [self.categories[name][code] for code in codes.tolist()]


def learn_encoding(given: Columns, target: str, rows: np.ndarray) -> Encoding:
    """Inputs are learned from `rows` alone. Classes are the table's, so folds share an index."""
    inputs = [name for name in given.values if name != target]
    return Encoding(
        {name: given.commonest(name, rows) for name in inputs},
        target,
        given.categories.get(target),
        [name for name in inputs if (blank := given.blank(name)).any() and blank[rows].any()],
        given.reading,
    )


def columns_of(table: Table, inputs: list[str]) -> Columns:
    return Columns(table.frame, [*inputs, table.target], table.reading)
