"""What the readers hand on: a grid of text without names, or named columns without types."""

from __future__ import annotations

import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from engine.data.limits import check_shape

Column: TypeAlias = pa.ChunkedArray
Row = tuple[int, list[str]]  # its line in the file, and its cells

HEAD = 120  # the rows that a file's layout is judged by
MOST_EXAMPLES = 20


@dataclass
class Grid:
    """Every row of a text file or sheet, titles and footnotes too. An empty cell is ''."""

    columns: list[Column]
    lines: np.ndarray
    widths: np.ndarray  # cells in each row before padding
    # Of a sheet, by column: the rows whose cell is merged with the one to its left, and those
    # whose cell is a formula without a stored value.
    merged: dict[int, list[int]] = field(default_factory=dict)
    uncalculated: dict[int, list[int]] = field(default_factory=dict)

    @classmethod
    def of_rows(cls, rows: Iterable[Row]) -> Grid:
        return cls.stacked(cls._padded(batch) for batch in _batches(rows))

    @classmethod
    def _padded(cls, rows: list[Row]) -> Grid:
        widths = np.array([len(cells) for _, cells in rows])
        flat = pa.array([cell for _, cells in rows for cell in cells] + [""], pa.string())
        starts = np.cumsum(widths) - widths
        check_shape(len(rows), widths.max())
        columns = [
            pa.chunked_array([flat.take(np.where(index < widths, starts + index, len(flat) - 1))])
            for index in range(widths.max())
        ]
        return cls(columns, np.array([line for line, _ in rows]), widths)

    @classmethod
    def stacked(cls, grids: Iterable[Grid]) -> Grid:
        parts, rows, width = [], 0, 0
        for part in grids:
            parts.append(part)
            rows, width = rows + len(part.lines), max(width, len(part.columns))
            check_shape(rows - HEAD, width)  # titles and the header are no rows of the table
        columns = [
            pa.chunked_array([c for part in parts for c in part._chunks(index)], pa.string())
            for index in range(width)
        ]
        nothing = np.zeros(0, int)
        lines = np.concatenate([nothing, *(part.lines for part in parts)])
        return cls(columns, lines, np.concatenate([nothing, *(part.widths for part in parts)]))

    def _chunks(self, index: int) -> list[pa.Array]:
        if index < len(self.columns):
            return self.columns[index].chunks
        return [pa.repeat("", len(self.lines))]

    def rows(self, indices: np.ndarray) -> list[list[str]]:
        """Some rows that lie near each other, as lists."""
        if not len(indices):
            return []
        first, last = indices[0], indices[-1]
        picked = [c[first : last + 1].take(indices - first).to_pylist() for c in self.columns]
        return [list(row) for row in zip(*picked, strict=True)]


def _batches(rows: Iterable[Row]) -> Iterator[list[Row]]:
    rows, size = iter(rows), 100
    while batch := list(islice(rows, size)):
        yield batch
        size = 100 + 100_000 // max(5, *(len(cells) for _, cells in batch))


@dataclass
class LeftOut:
    """Rows below the header that are no data, all for one reason."""

    lines: np.ndarray
    reason: str
    examples: list[str]  # the text of the first few


@dataclass
class Cells:
    columns: dict[str, Column]
    lines: np.ndarray  # where each row stands in the file, for messages
    row_word: str = "row"
    labelled: set[str] = field(default_factory=set)  # the file itself says: these are categories
    unnamed: set[str] = field(default_factory=set)
    durations: set[str] = field(default_factory=set)  # time spans, which count in seconds
    set_aside: dict[str, str] = field(default_factory=dict)  # the file itself says: no data
    separator: str = ""
    notices: list[str] = field(default_factory=list)
    layout: dict[str, object] = field(default_factory=dict)  # what was worked out, for the preview
    left_out: list[LeftOut] = field(default_factory=list)
    written: Grid | None = None  # of a text file or sheet to predict for: every row, untouched

    def place(self, row: int) -> str:
        return f"{self.row_word} {self.lines[row]}"

    def leave_out(self, rows: np.ndarray, reason: str) -> None:
        """Drop the rows of a mask, and say so."""
        if not rows.any():
            return
        first = np.flatnonzero(rows)[:MOST_EXAMPLES]
        shown = [c.take(first).to_pylist() for c in islice(self.columns.values(), 12)]
        texts = [
            ", ".join(str(cell) for cell in row if cell not in ("", None))[:200]
            for row in zip(*shown, strict=True)
        ]
        self.left_out.append(LeftOut(self.lines[rows], reason, texts))
        count, place = rows.sum(), self.place(first[0])
        which = place if count == 1 else f"{count:,} {self.row_word}s, first {place}"
        self.notices.append(f"Left out {which} ({reason}): {texts[0][:60]!r}.")
        self.lines, kept = self.lines[~rows], pa.array(~rows)
        for name, column in self.columns.items():
            self.columns[name] = column.filter(kept)

    def drop_padding(self, expected: Collection[str] = ()) -> None:
        """A column with neither a name nor a value is no column."""
        for name in self.unnamed.intersection(self.columns).difference(expected):
            column = self.columns[name]
            if pa.types.is_string(column.type) and not flags(pc.not_equal(column, "")).any():
                del self.columns[name]


def default_name(index: int) -> str:
    return f"column {index + 1}"


def unique_names(header: Iterable[str]) -> list[str]:
    """Names stay as they are, but for blanks and repeats: `a, a, a_1` gives `a, a_2, a_1`."""
    given = [" ".join(_printable(name).splitlines()).strip() for name in header]
    reserved, taken, names = set(given), set(), []
    suffixes: Counter[str] = Counter()
    for index, name in enumerate(given):
        base = unique = name or default_name(index)
        while unique in taken or (unique != name and unique in reserved):
            suffixes[base] += 1
            unique = f"{base}_{suffixes[base]}"
        taken.add(unique)
        names.append(unique)
    return names


def _printable(name: str) -> str:
    return unicodedata.normalize("NFC", name).replace("\0", "").replace("\xa0", " ")


def flags(mask: Column | pa.Array) -> np.ndarray:
    return pc.fill_null(mask, False).to_numpy(zero_copy_only=False)


def matches(texts: Column | pa.Array, pattern: str) -> np.ndarray:
    return flags(pc.match_substring_regex(texts, f"^(?:{pattern})$"))


def has(column: Column, sign: str) -> bool:
    return any(pc.any(pc.match_substring(part, sign)).as_py() for part in (column[:100], column))
