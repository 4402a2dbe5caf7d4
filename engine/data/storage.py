"""A typed table as Parquet bytes, and back, exactly."""

import json
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from engine.data.cells import Cells
from engine.data.columns import reading_of
from engine.data.numbers import NumberReader
from engine.data.options import ReadOptions, parse_options
from engine.data.sources import is_code_page, open_cells
from engine.data.table import Table
from engine.data.values import Reading
from engine.errors import InputError

FORMAT = 1
ROW_STEPS = ""  # a name that no column has; the steps between row numbers compress to nothing


def table_to_bytes(table: Table) -> bytes:
    """Categories travel beside their codes, since Parquet keeps only those of text."""
    columns, categories = {}, {}
    for name, column in table.frame.items():
        if column.dtype == "category":
            categories[name] = column.cat.categories.tolist()
            column = column.cat.codes
        columns[name] = column.to_numpy()
    if table.row_numbers is not None:
        columns[ROW_STEPS] = np.diff(table.row_numbers, prepend=0)
    about = {
        "format": FORMAT,
        "target": table.target,
        "set_aside": table.set_aside,
        "notices": table.notices,
        "categories": categories,
        "reading": vars(table.reading),
    }
    sink = pa.BufferOutputStream()
    stored = pa.table(columns, metadata={"evoweb": json.dumps(about)})
    pq.write_table(stored, sink, store_schema=True, write_statistics=False)
    return sink.getvalue().to_pybytes()


def table_from_bytes(data: bytes | memoryview) -> Table:
    file = pq.ParquetFile(pa.BufferReader(data), thrift_string_size_limit=2**30)
    about = json.loads(file.metadata.metadata[b"evoweb"])
    columns = {}
    for name, cells in zip(file.schema_arrow.names, file.read().columns, strict=True):
        values, categories = cells.to_numpy(), about["categories"].get(name)
        if categories is not None:
            values = pd.Categorical.from_codes(values, categories)
        columns[name] = values
    numbers = np.cumsum(columns.pop(ROW_STEPS)) if ROW_STEPS in columns else None
    table = Table(
        pd.DataFrame(columns),
        about["target"],
        about["set_aside"],
        about["notices"],
        row_numbers=numbers,
        reading=Reading.stored_in(about),
    )
    pa.default_memory_pool().release_unused()
    return table


def with_reading(table: Table, file: bytes, options: dict[str, Any]) -> Table:
    """0.1.0 stored no record of how it read a file, so that is worked out from the file again.

    The record stays unknown unless the stored numbers are those that the file gives today.
    """
    chosen, frame = parse_options(options), table.frame
    try:
        cells = cells_as_first_read(file, chosen)
        numbers = NumberReader(cells, chosen.decimal)
        columns = {name: frame[name].values for name in frame}
        for name, stored in columns.items():
            if stored.dtype != "category":
                today = numbers.read(name).values
                if not np.isin(stored[~np.isnan(stored)], today).all():
                    return table
    except (InputError, KeyError):
        return table
    return replace(table, reading=reading_of(columns, numbers, chosen))


def cells_as_first_read(file: bytes, options: ReadOptions) -> Cells:
    """0.1.0 took all text that was not Unicode for Windows-1252."""
    cells = open_cells(file, options)
    if options.encoding or not is_code_page(cells.layout.get("encoding")):
        return cells
    return open_cells(file, options.model_copy(update={"encoding": "cp1252"}))
