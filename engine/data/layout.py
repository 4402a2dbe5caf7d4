"""Cutting the table out of a grid: names on, and titles, padding and footnotes off."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from engine.data.cells import HEAD, Cells, Grid, flags, matches, unique_names
from engine.data.header import Head, is_word
from engine.data.limits import check_shape
from engine.data.numbers import looks_like_number
from engine.data.options import ReadOptions, chosen_rows, match_names, quoted
from engine.errors import InputError
from engine.wording import counted


def cut_table(
    grid: Grid,
    separator: str,
    options: ReadOptions,
    expected: Collection[str] = (),
    keep_rows: bool = False,
) -> Cells:
    """With `keep_rows`, as for prediction, empty rows inside the table keep their place."""
    written = replace(grid, columns=list(grid.columns)) if keep_rows else None
    filled = _trim(grid)
    if not filled.any():
        raise InputError("The file is empty.")
    top = np.flatnonzero(filled)[:HEAD]
    head = Head(grid.rows(top), grid.lines[top], grid.widths[top])
    header = head.header(options.header, expected)
    names = [""] * head.width if header is None else _names(head, header)
    cells = Cells({}, grid.lines, "line" if separator else "row", separator=separator)
    cells.written = written
    cells.layout = {"header": 0 if header is None else int(head.lines[header]), "width": len(names)}
    if header is None:
        cells.notices.append("The file has no header, so its columns are numbered.")
    elif header:
        above, title = counted(header, cells.row_word), next(filter(None, head.rows[0]))
        cells.notices.append(f"Skipped {above} above the table, starting {quoted(title)}.")

    is_row = np.ones(len(filled), bool) if keep_rows else filled > 0
    is_row[: top[0] if header is None else top[header] + 1] = False
    is_row[np.flatnonzero(filled)[-1] + 1 :] = False
    kept, others = chosen_rows(grid.lines, options.rows, "keep"), np.zeros_like(is_row)
    reasons = {}
    for reason, rows in _no_data(grid, head, header, is_row & (filled > 0)).items():
        reasons[reason] = rows & is_row & ~kept & ~others
        others |= reasons[reason]
    is_data = is_row & (filled > 0) & ~others
    if keep_rows and is_data.any():  # empty rows above a footnote are not inside the table
        is_row &= (filled > 0) | (grid.lines < grid.lines[is_data][-1])
    if not (is_row & ~others).any():
        raise InputError("The file has a header or a title, but no rows of data below it.")
    is_data &= ~chosen_rows(grid.lines, options.rows, "skip")
    _check_widths(grid, is_data, names, head.width, cells)
    _check_formulas(grid, is_data, unique_names(names), options, expected)
    _spread_merged_cells(grid, is_row & (filled > 1))
    del grid.columns[len(names) :]
    _fill(cells, grid, is_row, names)
    for reason, rows in reasons.items():
        if rows.any():
            cells.leave_out(np.isin(cells.lines, grid.lines[rows]), reason)
    cells.drop_padding(expected)
    check_shape(len(cells.lines), len(cells.columns))
    return cells


def _trim(grid: Grid) -> np.ndarray:
    """Strip the cells in place, and count those that are filled in each row."""
    filled = np.zeros(len(grid.lines), np.int16)
    for index, column in enumerate(grid.columns):
        grid.columns[index] = pc.utf8_trim_whitespace(column)
        filled += pc.binary_length(grid.columns[index]).to_numpy() > 0
    return filled


def _no_data(grid: Grid, head: Head, header: int | None, rows: np.ndarray) -> dict[str, np.ndarray]:
    """Masks of the rows below the header that are no data, by the reason."""
    found = {
        "a title" if header is None else "units": grid.lines
        <= np.append(0, head.lines)[head.first_row(header)],
        "a comment": _comments(grid, head.width),
    }
    if header is not None:
        found["the header again"] = _repeats_of(grid, head.rows[header])
    found["a note below the table"] = _footer(grid, head, rows & ~np.any(list(found.values()), 0))
    return found


def _names(head: Head, header: int) -> list[str]:
    names, written = head.rows[header], head.widths[header]
    one_short = written == head.width - 1 and written in head.used
    if one_short and _are_row_names([row[0] for row in head.rows[header + 1 :]]):
        return ["", *names[:written]]  # R gives the column of row names no place in the header
    return names[:written]


def _are_row_names(cells: list[str]) -> bool:
    distinct = len(set(cells)) == len(cells) > 2
    return distinct and (all(map(str.isdecimal, cells)) or not any(map(looks_like_number, cells)))


def _comments(grid: Grid, width: int) -> np.ndarray:
    odd = grid.widths != width
    return odd & matches(grid.columns[0], "(# |#$|##|```|// ).*") if odd.any() else odd


def _repeats_of(grid: Grid, header: list[str]) -> np.ndarray:
    """Files that were joined end to end repeat their header."""
    same = np.full(len(grid.lines), not any(map(looks_like_number, header)) and len(header) > 1)
    for column, name in zip(grid.columns, header, strict=True):
        if same.sum() <= 1:
            return np.zeros_like(same)
        same &= flags(pc.equal(column, name))
    return same


def _footer(grid: Grid, head: Head, is_row: np.ndarray) -> np.ndarray:
    """Last rows that start with words found nowhere else: alone, or where numbers belong."""
    footer, last = np.zeros_like(is_row), np.flatnonzero(is_row)[1:][-20:]
    for index, row in reversed(list(zip(last, grid.rows(last), strict=True))):
        present = [(column, cell) for column, cell in enumerate(row) if cell]
        column, text = present[0]
        alone = len(present) == 1 and len(head.used) > 1 and column <= head.used[0]
        words = [c for c, cell in present if c in head.numeric and is_word(cell)]
        sparse = len(present) <= len(head.used) / 2 or grid.widths[index] != head.width
        if not (alone or (words and sparse)) or not is_word(text):
            break
        if flags(pc.equal(grid.columns[column], text))[is_row].sum() > 1:
            break
        footer[index] = True
    return footer


def _check_widths(
    grid: Grid, is_row: np.ndarray, names: list[str], usual: int, cells: Cells
) -> None:
    """A stray or missing separator moves every later cell into the wrong column."""
    named = max((index + 1 for index, name in enumerate(names) if name), default=0)
    width = len(names)
    long = np.zeros_like(is_row)
    for column in grid.columns[width:]:
        long |= is_row & flags(pc.not_equal(column, ""))
    short = is_row & (grid.widths < min(usual, named or usual))
    wrong = long | (short & (cells.separator == " "))
    if wrong.any():
        row = np.argmax(wrong)
        raise InputError(
            f"Line {grid.lines[row]} has {counted(grid.widths[row], 'cell')}, but the table has "
            f"{counted(width, 'column')}. Put quotes around a value that holds the separator, "
            "and write ? for one that is missing."
        )
    if short.any():
        cells.notices.append(
            f"Cells absent from the end of {counted(short.sum(), 'line')} count as missing, "
            f"first in line {grid.lines[np.argmax(short)]}."
        )


def _check_formulas(
    grid: Grid, is_row: np.ndarray, names: list[str], options: ReadOptions, needed: Collection[str]
) -> None:
    if not grid.uncalculated:
        return
    ignored = [name for name, kind in options.types.items() if kind == "ignore"]
    used = {*match_names(needed or names, names).values()} - {*match_names(ignored, names).values()}
    for index, name in enumerate(names):
        if name in used and (rows := [r for r in grid.uncalculated.get(index, ()) if is_row[r]]):
            raise InputError(
                f"Column {quoted(name)} has {counted(len(rows), 'formula')} whose values are not "
                f"stored in the file, first in row {grid.lines[rows[0]]}. Open the file in a "
                "spreadsheet program and save it again, which calculates them."
            )


def _spread_merged_cells(grid: Grid, is_row: np.ndarray) -> None:
    """Only now, since a title or a group's name that filled its row would pass for the header."""
    for index in sorted(grid.merged):
        merged = np.zeros_like(is_row)
        merged[grid.merged[index]] = True
        if (is_row & ~merged).any():  # else this is the right half of one wide column
            left, own = grid.columns[index - 1 : index + 1]
            grid.columns[index] = pc.if_else(merged & is_row, left, own)


def _fill(cells: Cells, grid: Grid, is_row: np.ndarray, names: list[str]) -> None:
    rows = np.flatnonzero(is_row)
    unbroken = rows[-1] - rows[0] + 1 == len(rows)
    cells.lines = grid.lines[rows]
    for given, name in zip(names, unique_names(names), strict=True):
        column = grid.columns.pop(0)
        cells.columns[name] = column[rows[0] : rows[-1] + 1] if unbroken else column.filter(is_row)
        if not given:
            cells.unnamed.add(name)
