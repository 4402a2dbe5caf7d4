"""From a file's bytes to everything that is stored about it. This may run in a child process."""

import json
from dataclasses import asdict
from typing import Any

from engine.data.options import parse_options
from engine.data.preview import preview
from engine.data.reading import build_table
from engine.data.sources import open_cells
from engine.data.storage import table_to_bytes
from evoweb.datasets.isolation import Files


def parse(files: Files, options: dict[str, Any]) -> Files:
    chosen = parse_options(options)
    cells = open_cells(files.pop("file"), chosen)
    table = build_table(cells, chosen)
    about = {
        "outline": asdict(table.outline),
        "preview": {"columns": preview(table), "notices": table.notices, "layout": cells.layout},
    }
    return {"about": json.dumps(about).encode(), "parquet": table_to_bytes(table)}
