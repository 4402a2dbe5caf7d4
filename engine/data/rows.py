"""New rows, matched by column name and typed as the training table was."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from engine.data.cells import Cells, counted
from engine.data.columns import Values, finite, first_text, type_column
from engine.data.labels import match_labels
from engine.data.numbers import NumberReader
from engine.data.options import ReadOptions, match_names, parse_options, quoted
from engine.data.sources import Source, open_cells
from engine.data.table import Table
from engine.errors import InputError

Schema = Mapping[str, Sequence[Any] | None]  # a column's categories, or None for numbers


def schema_of(frame: pd.DataFrame) -> Schema:
    return {
        name: column.cat.categories.tolist() if column.dtype == "category" else None
        for name, column in frame.items()
    }


def read_rows(source: Source, columns: Schema, **options: Any) -> pd.DataFrame:
    """Exactly these columns, with every row in its place.

    Categories are the training ones, followed by any that are new.
    """
    chosen = parse_options(options)
    if isinstance(source, pd.DataFrame) and (ready := _already_typed(source, columns)) is not None:
        return ready
    cells = open_cells(source, chosen, columns, keep_rows=True)
    return typed_rows(cells, columns, chosen)


def _already_typed(frame: pd.DataFrame, columns: Schema) -> pd.DataFrame | None:
    """Rows that came from here or from a Table, or that are plain numbers, need no reading."""
    if not frame.columns.is_unique or not set(columns) <= set(frame.columns):
        return None
    frame = frame[list(columns)].reset_index(drop=True)
    for dtype, known in zip(frame.dtypes, columns.values(), strict=True):
        if known is None:
            fits = isinstance(dtype, np.dtype) and dtype.kind in "if"
        else:
            fits = dtype == "category" and dtype.categories.tolist() == list(known)
        if not fits:
            return None
    numbers = [name for name, known in columns.items() if known is None]
    if np.isinf(frame[numbers].to_numpy(float)).any():
        return None
    others = {name: float for name, dtype in frame.dtypes[numbers].items() if dtype != np.float64}
    return frame.astype(others) if others else frame


def read_test_table(source: Source, training: Table, **options: Any) -> Table:
    chosen, target = parse_options(options), training.target
    columns = schema_of(training.frame[[*training.inputs, target]])
    try:
        cells = open_cells(source, chosen, columns)
        frame = typed_rows(cells, columns, chosen)
    except InputError as error:
        raise InputError(str(error), "test") from None
    blank = frame[target].isna()
    if blank.all():
        raise InputError(f"no row has a value of {quoted(target)} to be scored against.", "test")
    if blank.any():
        cells.notices.append(f"Set aside {counted(blank.sum(), 'row')} with no {quoted(target)}.")
    return Table(frame[~blank].reset_index(drop=True), target, notices=cells.notices)


def typed_rows(cells: Cells, columns: Schema, options: ReadOptions) -> pd.DataFrame:
    found = match_names(columns, cells.columns)
    if absent := [name for name in columns if name not in found]:
        listed = ", ".join(map(quoted, absent[:10])) + (" and more" if absent[10:] else "")
        raise InputError(
            f"The rows lack {'the column' if len(absent) == 1 else 'the columns'} {listed}, which "
            "the model needs. A column may be blank, but it has to be there."
        )
    numbers = NumberReader(cells, options.decimal)
    typed: dict[str, Values] = {}
    for name, known in columns.items():
        if known is None and options.types.get(found[name]) == "number":
            typed[name] = type_column(cells, numbers, found[name], "number")
        elif known is None:
            typed[name] = _numbers(cells, numbers, found[name])
        else:
            typed[name] = match_labels(cells.columns[found[name]], known)
    return pd.DataFrame(typed, index=pd.RangeIndex(len(cells.lines)), copy=False)


def _numbers(cells: Cells, numbers: NumberReader, name: str) -> np.ndarray:
    read = numbers.read(name)
    if read.text.any():
        raise InputError(
            f"Column {quoted(name)} needs numbers, but {first_text(cells, name, read)}. "
            "Correct that cell, or leave it blank."
        )
    return finite(cells, name, read.values)
