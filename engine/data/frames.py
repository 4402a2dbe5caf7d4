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
from engine.data.options import quoted
from engine.errors import InputError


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
    cells = _cells(names, table.columns, table.num_rows, labelled)
    cells.notices += [
        f"Left out {quoted(f.name)}: its cells are lists or records."
        for f in schema
        if pa.types.is_nested(f.type)
    ]
    return cells


def _text_bytes(column: Column) -> int:
    if not pa.types.is_dictionary(column.type):
        return 0
    lengths = (pc.binary_length(chunk.dictionary).take(chunk.indices) for chunk in column.chunks)
    return sum(pc.sum(part).as_py() or 0 for part in lengths)


def read_frame(frame: pd.DataFrame) -> Cells:
    check_shape(*frame.shape)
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
    texts = [str(cell).encode(errors="replace").decode() for cell in column]
    return pa.chunked_array([pa.array(texts, pa.string(), mask=column.isna().to_numpy())])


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
        if not given:
            cells.unnamed.add(name)
    return cells


def _plain(column: Column) -> Column:
    """Numbers and booleans stay, and everything else becomes text."""
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    kind = column.type
    if pa.types.is_integer(kind) or pa.types.is_boolean(kind):
        return column
    if pa.types.is_floating(kind) or pa.types.is_duration(kind):
        exact = column.cast(pa.int64()) if pa.types.is_duration(kind) else column
        return exact.cast(pa.float64(), safe=False)
    if pa.types.is_decimal(kind):
        return column.cast(pa.string()).cast(pa.float64())  # the direct cast rounds wrongly
    return pc.utf8_trim_whitespace(column.cast(pa.string()))
