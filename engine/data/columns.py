"""Deciding whether a column holds numbers or categories."""

from typing import TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from engine.data.cells import Cells, matches
from engine.data.labels import read_labels
from engine.data.numbers import FEW, NumberReader, Numbers
from engine.data.options import Ambiguous, ColumnType, ReadOptions, quoted
from engine.data.values import Reading
from engine.errors import InputError
from engine.wording import counted

Values: TypeAlias = np.ndarray | pd.Categorical

TYPE_CHOICES = {
    "number": "such cells count as missing",
    "category": "every value is a label",
    "ignore": "set the column aside",
}


def type_column(
    cells: Cells, numbers: NumberReader, name: str, chosen: ColumnType | None
) -> Values:
    column = cells.columns[name]
    declared = name in cells.labelled
    is_labels = declared or pa.types.is_boolean(column.type) or chosen == "category"
    if is_labels and chosen != "number":
        return read_labels(column, declared)
    try:
        read = numbers.read(name)
    except Ambiguous:
        if chosen != "ignore":
            raise
        return read_labels(column)
    if chosen == "number":
        return _forced_numbers(cells, name, read)
    if name not in cells.durations and _are_codes(cells, name, read):
        return read_labels(column)
    if read.text.any():
        if chosen is None:
            _check_stray_text(cells, name, read)
        return read_labels(column)
    return finite(cells, name, read.values)


def reading_of(columns: dict[str, Values], numbers: NumberReader, options: ReadOptions) -> Reading:
    """The record of how `type_column` has read these columns."""
    chosen = options.model_dump(include={"decimal", "rows", "sheet"}, exclude_defaults=True)
    layout = numbers.cells.layout | chosen
    names = [name for name, values in columns.items() if isinstance(values, np.ndarray)]
    return numbers.record(names, layout)


def first_text(cells: Cells, name: str, read: Numbers) -> str:
    row = int(np.argmax(read.text))
    return f"{cells.place(row)} has {quoted(cells.columns[name][row].as_py())}"


def _forced_numbers(cells: Cells, name: str, read: Numbers) -> np.ndarray:
    if read.text.any():
        example = first_text(cells, name, read)
        if np.isnan(read.values).all():
            raise InputError(f"Column {quoted(name)} holds no numbers: {example}.")
        count = counted(read.text.sum(), "cell")
        cells.notices.append(f"In {quoted(name)}, text counts as missing ({count}): {example}.")
    return finite(cells, name, read.values)


def _check_stray_text(cells: Cells, name: str, read: Numbers) -> None:
    """One typo must not quietly turn a measurement into hundreds of labels."""
    values, words = read.values[np.isfinite(read.values)], read.text.sum()
    if not len(values):
        return
    many = len(pd.unique(values)) > FEW
    rare = words <= 0.1 * len(values) or (words == 1 and len(values) > 2)
    stray = rare and (many or (values % 1 > 0).any() or (words == 1 and len(values) > 30))
    stand_ins = many and len(cells.columns[name].filter(read.text).unique()) <= 3  # "unknown", "<1"
    cause = f"Column {quoted(name)} holds numbers, but {first_text(cells, name, read)}."
    if stray or stand_ins or (many and len(values) > words):
        raise Ambiguous(cause, "types", TYPE_CHOICES, name)
    if len(values) > words:
        cells.notices.append(f"{cause} It is read as categories.")


def _are_codes(cells: Cells, name: str, read: Numbers) -> bool:
    """01 and 02901 are labels, and so are integers too long to be held exactly."""
    column, values = cells.columns[name], read.values[~np.isnan(read.values)]
    if pa.types.is_floating(column.type) or not len(values) or (values != np.rint(values)).any():
        return False
    if matches(column[:1000].cast(pa.string()), r"\d{17,}").mean() > 0.9:
        return True
    if not pa.types.is_string(column.type):
        return False
    padded = column.filter(pc.starts_with(column, "0"))
    padded = padded.filter(matches(padded, r"0\d+"))
    if not len(padded) or len(pd.unique(values)) <= 100:
        return len(padded) > 0
    # A slip such as 05 among counts is no code: codes have one width, or are often padded.
    widths = pc.binary_length(column).fill_null(0).to_numpy()
    one_width = (widths == len(padded[0].as_py())).sum() >= 0.9 * len(values)
    if values.min() < 0 or not (one_width or len(padded) > 0.1 * len(values)):
        return False
    cells.notices.append(
        f"{quoted(name)} has leading zeros, as in {quoted(padded[0].as_py())}, so it is read as "
        "codes. If it holds amounts, set its type to number."
    )
    return True


def finite(cells: Cells, name: str, values: np.ndarray) -> np.ndarray:
    infinite = np.isinf(values)
    if not infinite.any():
        return values
    cells.notices.append(
        f"In {quoted(name)}, infinity counts as missing ({counted(infinite.sum(), 'cell')}), "
        f"first in {cells.place(int(np.argmax(infinite)))}."
    )
    return np.where(infinite, np.nan, values)
