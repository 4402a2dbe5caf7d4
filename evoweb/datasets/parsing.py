"""From a file's bytes to everything that is stored about it."""

from dataclasses import asdict
from typing import Any, NamedTuple

from engine.data.options import parse_options
from engine.data.preview import preview
from engine.data.reading import build_table
from engine.data.sources import open_cells
from engine.data.storage import table_to_bytes


class Parsed(NamedTuple):
    outline: dict[str, Any]
    preview: dict[str, Any]
    parquet: bytes


def parse(data: bytes, options: dict[str, Any]) -> Parsed:
    chosen = parse_options(options)
    cells = open_cells(data, chosen)
    table = build_table(cells, chosen)
    shown = {"columns": preview(table), "notices": table.notices, "layout": cells.layout}
    return Parsed(asdict(table.outline), shown, table_to_bytes(table))
