"""New rows, matched by column name and typed as the training table was."""

import os
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import chain, filterfalse, islice
from typing import Any, cast

import numpy as np
import pandas as pd
import pyarrow as pa

from engine.data.cells import Cells
from engine.data.columns import Values, finite, first_text, type_column
from engine.data.encoding import Columns
from engine.data.labels import match_labels
from engine.data.numbers import NumberReader
from engine.data.options import ReadOptions, match_names, parse_options, quoted
from engine.data.positions import check_positions
from engine.data.sources import (
    ENCODINGS,
    Source,
    file_bytes,
    is_code_page,
    open_cells,
)
from engine.data.sums import leave_out_sums
from engine.data.table import Table
from engine.data.values import Reading
from engine.errors import InputError
from engine.wording import counted

Schema = Mapping[str, Sequence[Any] | None]  # a column's categories, or None for numbers


def schema_of(frame: pd.DataFrame) -> Schema:
    return {
        name: column.cat.categories.tolist() if column.dtype == "category" else None
        for name, column in frame.items()
    }


def read_rows(
    source: Source, columns: Schema, reading: Reading | None = None, **options: Any
) -> pd.DataFrame:
    """Exactly these columns, with every row in its place.

    Categories are the training ones, followed by any that are new.
    """
    return open_rows(source, columns, reading or Reading(), parse_options(options))[0]


def open_rows(
    source: Source, columns: Schema, reading: Reading, options: ReadOptions, keep_rows: bool = True
) -> tuple[pd.DataFrame, NumberReader]:
    """The typed rows, and the reader that holds their cells as written."""
    if is_file := isinstance(source, bytes | str | os.PathLike):
        source = file_bytes(source)
        if keep_rows and zlib.crc32(source) == reading.layout.get("checksum"):
            options = _as_in_training(options, reading)
    cells = open_cells(source, options, columns, keep_rows)
    if not options.encoding and is_code_page(guessed := cells.layout.get("encoding")):
        encoding = _code_page(cast(bytes, source), columns, reading.layout.get("encoding"), guessed)
        if encoding != guessed:
            options = options.model_copy(update={"encoding": encoding})
            cells = open_cells(source, options, columns, keep_rows)
    if len(cast(list[str], cells.layout.get("sheets", []))) > 1:
        cells.notices.insert(0, f"The rows are those of the sheet {quoted(cells.layout['sheet'])}.")
    numbers = reader_for(cells, columns, reading, options.decimal)
    if is_file or not keep_rows:
        leave_out_sums(cells, numbers, options.rows, ask=not keep_rows)
    return typed_rows(numbers, columns, options.types), numbers


def _as_in_training(options: ReadOptions, reading: Reading) -> ReadOptions:
    """The training file itself is read as it was then, unless another sheet of it is wanted."""
    if options.sheet not in (None, reading.layout.get("sheet")):
        return options
    then = {key: value for key, value in reading.layout.items() if key in ReadOptions.model_fields}
    return options.model_copy(update=then | options.model_dump(exclude_defaults=True))


def _code_page(data: bytes, columns: Schema, trained: object, guessed: str) -> str:
    """A few rows show theirs poorly. It is the one in which they hold most of the known names
    and labels, or else the training file's."""
    labels = (label for known in columns.values() for label in known or ())
    known = list(islice(filterfalse(str.isascii, map(str, chain(columns, labels))), 200))

    def found(page: str) -> int:
        text = data[: 2**16].decode(page, "replace")
        return sum(word in text for word in known)

    return max(filter(is_code_page, [trained, guessed, *ENCODINGS]), key=found)


def reader_for(
    cells: Cells, columns: Schema, reading: Reading, decimal: str | None
) -> NumberReader:
    found = match_names(columns, cells.columns)
    numbers = NumberReader(cells, decimal, reading.renamed(found))
    cells.labelled = {found[name] for name in found if columns[name] is not None}
    check_positions(numbers)
    if absent := [name for name in columns if name not in found]:
        listed = ", ".join(map(quoted, absent[:10])) + (" and more" if absent[10:] else "")
        raise InputError(
            f"The rows lack {'the column' if len(absent) == 1 else 'the columns'} {listed}, which "
            "the model needs. A column may be blank, but it has to be there."
        )
    return numbers


def read_columns(
    source: Source, columns: Schema, reading: Reading | None = None, **options: Any
) -> Columns:
    """A frame of numbers and categoricals of text needs no reading, cell by cell."""
    if isinstance(source, pd.DataFrame) and not options and _is_typed(source, columns):
        given = Columns(source, list(columns))
        if not any(np.isinf(values).any() for values in given.values.values()):
            for name in given.categories:
                _respell(given, name, columns[name] or [])
            return given
    return Columns(read_rows(source, columns, reading, **options), list(columns))


def _is_typed(frame: pd.DataFrame, columns: Schema) -> bool:
    def fits(dtype: Any, known: Sequence[Any] | None) -> bool:
        if known is None:
            return isinstance(dtype, np.dtype) and dtype.kind in "if"
        return isinstance(dtype, pd.CategoricalDtype) and (dtype.categories.dtype == "str")

    dtypes = dict(zip(frame.columns.tolist(), frame.dtypes.tolist(), strict=True))
    unique = len(dtypes) == frame.shape[1]
    return unique and all(fits(dtypes.get(name), known) for name, known in columns.items())


def _respell(given: Columns, name: str, known: Sequence[Any]) -> None:
    if not set(given.categories[name]) <= set(known):
        matched = match_labels(pa.chunked_array([given.categories[name]], pa.string()), known)
        given.values[name] = np.append(matched.codes, -1)[given.values[name]]
        given.categories[name] = matched.categories.tolist()


def read_test_table(source: Source, training: Table, **options: Any) -> Table:
    chosen, target = parse_options(options), training.target
    columns = schema_of(training.frame[[*training.inputs, target]])
    try:
        frame, numbers = open_rows(source, columns, training.reading, chosen, keep_rows=False)
    except InputError as error:
        raise InputError(str(error), "test") from None
    blank, cells = frame[target].isna().to_numpy(), numbers.cells
    if blank.all():
        raise InputError(f"no row has a value of {quoted(target)} to be scored against.", "test")
    if blank.any():
        cells.notices.append(f"Set aside {counted(blank.sum(), 'row')} with no {quoted(target)}.")
    frame = frame[~blank].reset_index(drop=True)
    test = Table(frame, target, notices=cells.notices, row_numbers=cells.lines[~blank])
    count, unknown = replace(training, test=test).unknown_test_labels()
    cells.notices += [unknown] if count else []
    return test


def check_test_labels(table: Table) -> None:
    count, unknown = table.unknown_test_labels()
    if table.test is not None and count > len(table.test.frame) / 2:
        known = ", ".join(map(quoted, table.frame[table.target].cat.categories[:5]))
        raise InputError(f"{unknown} Spell them as the training table does: {known}.", "test")


def typed_rows(numbers: NumberReader, columns: Schema, types: Mapping[str, str]) -> pd.DataFrame:
    cells = numbers.cells
    found = match_names(columns, cells.columns)
    typed: dict[str, Values] = {}
    for name, known in columns.items():
        if known is not None:
            typed[name] = match_labels(cells.columns[found[name]], known)
        elif "number" in (types.get(name), types.get(found[name])):
            typed[name] = type_column(cells, numbers, found[name], "number")
        else:
            typed[name] = _numbers(cells, numbers, found[name])
    return pd.DataFrame(typed, index=pd.RangeIndex(len(cells.lines)), copy=False)


def _numbers(cells: Cells, numbers: NumberReader, name: str) -> np.ndarray:
    read = numbers.read(name)
    if read.text.any():
        raise InputError(
            f"Column {quoted(name)} needs numbers, but {first_text(cells, name, read)}. "
            "Correct that cell, or leave it blank."
        )
    if name in cells.durations and name not in numbers.training.durations:
        raise InputError(
            f"Column {quoted(name)} holds time spans, and the model does not know the unit that it "
            "learned them in. Give them as numbers in that unit, or train it again."
        )
    return finite(cells, name, read.values)
