"""Sources whose columns already have types: Parquet, DataFrames and typed rows."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from engine.data.cells import Cells, Column, unique_names
from engine.data.limits import check_bytes, check_shape
from engine.data.numbers import EITHER_WAY, looks_like_number
from engine.data.options import quoted
from engine.data.values import MISSING_NUMBERS
from engine.errors import InputError

TICKS_A_SECOND = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}


def read_parquet(data: bytes) -> Cells:
    try:
        file = pq.ParquetFile(pa.BufferReader(data))
        about, schema = file.metadata, file.schema_arrow
        check_shape(about.num_rows, about.num_columns)
        groups = map(about.row_group, range(about.num_row_groups))
        check_bytes(sum(group.total_byte_size for group in groups), "Unpacked, the file")
        flat = [f.name for f in schema if not pa.types.is_nested(f.type)]
        # As dictionaries, so that one long text repeated in every row is measured unexpanded.
        table = pq.ParquetFile(pa.BufferReader(data), read_dictionary=flat).read(flat)
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"The Parquet file is damaged: {str(error)[:200]}") from None
    check_bytes(sum(map(_text_bytes, table.columns)), "Unpacked, the file")
    names = [re.sub(r"^__index_level_\d+__$", "", name) for name in table.column_names]
    labelled = {f.name for f in schema if pa.types.is_dictionary(f.type)}
    indexes, categoricals = _pandas_roles(schema)
    cells = _cells(names, table.columns, table.num_rows, labelled | categoricals)
    for stored, name in zip(table.column_names, unique_names(names), strict=True):
        if stored in indexes:
            cells.set_aside[name] = "the table's index"
    cells.notices += [
        f"Left out {quoted(f.name)}: its cells are lists or records."
        for f in schema
        if pa.types.is_nested(f.type)
    ]
    return cells


def _pandas_roles(schema: pa.Schema) -> tuple[set[str], set[str]]:
    """The columns that pandas saved as its index, and as categoricals."""
    try:
        about = schema.pandas_metadata or {"index_columns": [], "columns": []}
        return (
            {name for name in about["index_columns"] if isinstance(name, str)},
            {c["field_name"] for c in about["columns"] if c["pandas_type"] == "categorical"},
        )
    except (ValueError, LookupError, TypeError):
        raise InputError(
            "The Parquet file is damaged: its pandas metadata is unreadable."
        ) from None


def _text_bytes(column: Column) -> int:
    if not pa.types.is_dictionary(column.type):
        return 0
    lengths = (pc.binary_length(chunk.dictionary).take(chunk.indices) for chunk in column.chunks)
    return sum(pc.sum(part).as_py() or 0 for part in lengths)


def read_frame(frame: pd.DataFrame) -> Cells:
    check_shape(*frame.shape)
    return frame_cells(frame)


def frame_cells(frame: pd.DataFrame) -> Cells:
    """Of any size."""
    series = [column for _, column in frame.items()]
    labelled = {str(column.name) for column in series if column.dtype == "category"}
    return _cells(map(str, frame.columns), map(_arrow, series), len(frame), labelled)


def _arrow(column: pd.Series) -> Column:
    if column.dtype == "category" and column.cat.categories.dtype.name.startswith("interval"):
        column = column.cat.rename_categories(str)
    try:
        converted = pa.chunked_array(pa.array(column, from_pandas=True))
        if not pa.types.is_nested(converted.type):
            return converted
    except (pa.ArrowException, TypeError, OverflowError, UnicodeError):
        pass  # cells of mixed types
    words = {cell.strip() for cell in column if isinstance(cell, str)}.difference(MISSING_NUMBERS)
    numeric = all(map(looks_like_number, words))
    texts = [_text(cell, numeric).encode(errors="replace").decode() for cell in column]
    return pa.chunked_array([pa.array(texts, pa.string(), mask=column.isna().to_numpy())])


def _text(cell: object, among_numbers: bool) -> str:
    """A float among text says nothing of the decimal mark, and 1.234 is never a thousand."""
    text = str(cell)
    if isinstance(cell, str) or not re.fullmatch(r"-?\d+\.\d+", text):
        return text
    whole, _, decimals = text.partition(".")
    if decimals == "0":
        return whole
    if among_numbers:
        return f"{whole}{decimals}e-{len(decimals)}"
    return text + "0" if re.fullmatch(EITHER_WAY, text) else text


def _cells(names: Iterable[str], columns: Iterable[Column], rows: int, labelled: set[str]) -> Cells:
    cells = Cells({}, np.arange(1, rows + 1))
    names = list(names)
    for given, name, column in zip(names, unique_names(names), columns, strict=True):
        try:
            cells.columns[name] = _plain(column)
        except pa.ArrowException:
            cells.notices.append(
                f"Left out {quoted(name)}: its cells are neither text nor numbers."
            )
        if given in labelled:
            cells.labelled.add(name)
        if pa.types.is_duration(getattr(column.type, "value_type", column.type)):
            cells.durations.add(name)
        if not given:
            cells.unnamed.add(name)
    return cells


def _plain(column: Column) -> Column:
    """Numbers and booleans stay, durations become seconds, and everything else becomes text."""
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    kind = column.type
    if pa.types.is_integer(kind) or pa.types.is_boolean(kind):
        return column
    if pa.types.is_floating(kind):
        return column.cast(pa.float64())
    if pa.types.is_duration(kind):
        ticks = column.cast(pa.int64()).cast(pa.float64(), safe=False)
        return pc.divide(ticks, TICKS_A_SECOND[kind.unit])
    if pa.types.is_timestamp(kind) or pa.types.is_time(kind):  # spelled alike in every unit
        text = pc.replace_substring_regex(column.cast(pa.string()), r"(\.\d*[1-9])0*|\.0+", r"\1")
        return pc.replace_substring_regex(text, " 00:00:00$", "")
    if pa.types.is_decimal(kind):
        return column.cast(pa.string()).cast(pa.float64())  # the direct cast rounds wrongly
    return pc.utf8_trim_whitespace(column.cast(pa.string()))
