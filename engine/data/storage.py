"""A typed table as Parquet bytes, and back, exactly."""

import json

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from engine.data.table import Table
from engine.data.values import Reading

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
