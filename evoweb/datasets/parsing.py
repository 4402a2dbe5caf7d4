"""From a file's bytes to everything that is stored about it."""

from dataclasses import asdict
from operator import itemgetter
from typing import Any, NamedTuple

from engine.data.cells import Cells
from engine.data.options import Ambiguous, ReadOptions, match_names, parse_options, quoted
from engine.data.preview import FIRST_ROWS, preview
from engine.data.reading import build_table
from engine.data.sources import open_cells
from engine.data.splits import outline_for_splits
from engine.data.storage import table_to_bytes
from engine.data.targets import MOST_OFFERED


class Parsed(NamedTuple):
    options: dict[str, Any]
    outline: dict[str, Any]
    preview: dict[str, Any]
    parquet: bytes


def parse(data: bytes, options: dict[str, Any], earlier: dict[str, Any] | None) -> Parsed:
    """`earlier` is the preview of the version for whose columns the options were chosen."""
    chosen = parse_options(options)
    cells = open_cells(data, chosen)
    if earlier:
        chosen = _carried_over(chosen, earlier, cells)
    table = build_table(cells, chosen)
    left_out = [
        {"line": int(line), "reason": rows.reason, "text": text}
        for rows in cells.left_out
        for line, text in zip(rows.lines, rows.examples, strict=False)
    ]
    shown = {
        "columns": preview(table),
        "notices": table.notices,
        "layout": _shown_layout(cells),
        "left_out": sorted(left_out, key=itemgetter("line")),
        "first_lines": [] if table.row_numbers is None else table.row_numbers[:FIRST_ROWS].tolist(),
    }
    used = chosen.model_dump(exclude_defaults=True)
    return Parsed(used, asdict(outline_for_splits(table)), shown, table_to_bytes(table))


def _shown_layout(cells: Cells) -> dict[str, Any]:
    shown = ("sheet", "sheets", "header", "separator", "encoding")
    return {key: cells.layout[key] for key in shown if key in cells.layout}


def _carried_over(chosen: ReadOptions, earlier: dict[str, Any], cells: Cells) -> ReadOptions:
    """Choices follow their columns by name, or by position if only the names are read anew."""
    before, names = [column["name"] for column in earlier["columns"]], list(cells.columns)
    now = match_names(before, names)
    same_part = earlier["layout"].get("sheet") == cells.layout.get("sheet")
    if same_part and len(before) == len(names) and earlier["layout"] != _shown_layout(cells):
        now = dict(zip(before, names, strict=True)) | now
    gone = set(before) - now.keys()
    if chosen.target in gone:
        raise Ambiguous(
            f"Read this way, the file has no column {quoted(chosen.target)}, which was the target.",
            "target",
            dict.fromkeys(names[::-1][:MOST_OFFERED], ""),
        )
    types = {now.get(name, name): kind for name, kind in chosen.types.items() if name not in gone}
    target = chosen.target and now.get(chosen.target, chosen.target)
    return chosen.model_copy(update={"target": target, "types": types})
