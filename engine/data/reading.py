"""From a file or a DataFrame to a Table."""

from dataclasses import replace
from typing import Any

import pandas as pd
import pyarrow as pa

from engine.data import roles
from engine.data.cells import Cells
from engine.data.columns import Values, reading_of, type_column
from engine.data.dates import in_iso
from engine.data.labels import settle_lookalikes
from engine.data.numbers import NumberReader
from engine.data.options import ColumnType, ReadOptions, find_columns, parse_options, quoted
from engine.data.positions import profile
from engine.data.rows import check_test_labels, read_test_table
from engine.data.sources import Source, open_cells
from engine.data.sums import leave_out_sums
from engine.data.table import Table
from engine.data.targets import as_target, default_target
from engine.errors import InputError
from engine.wording import counted

MOST_NOTICES = 50


def read_table(
    source: Source, target: str | None = None, *, test: Source | None = None, **options: Any
) -> Table:
    """Read delimited text, a workbook, ARFF, Parquet or a DataFrame.

    The default target is the last column. `test` is a second table with the same columns,
    which is scored in place of a split. The other options are those of `ReadOptions`.
    """
    chosen = parse_options({"target": None if target is None else str(target), **options})
    table = build_table(open_cells(source, chosen), chosen)
    if test is None:
        return table
    table = replace(table, test=read_test_table(test, table, types=chosen.types))
    check_test_labels(table)
    return table


def build_table(cells: Cells, options: ReadOptions) -> Table:
    numbers = NumberReader(cells, options.decimal)
    leave_out_sums(cells, numbers, options.rows)
    cells.drop_padding([options.target or "", *options.types])
    _check_shape(cells)
    target, types = _chosen(cells, options)
    columns = {name: type_column(cells, numbers, name, types.get(name)) for name in cells.columns}
    wanted = [n for n in columns if n not in cells.set_aside and types.get(n) != "ignore"]
    likely_target = target or (wanted or list(columns))[-1]
    set_aside = _set_aside(cells, columns, types, likely_target)
    target = target or default_target(columns, set_aside, likely_target)
    if cells.layout.get("header") == 0:
        cells.layout["profile"] = profile(columns)
    if options.task == "regression" and isinstance(columns[target], pd.Categorical):
        columns[target] = type_column(cells, numbers, target, "number")
    reading = reading_of(columns, numbers, options)
    cells.notices += [f"{quoted(name)} counts in seconds." for name in reading.durations]
    row_numbers = cells.lines[~pd.isna(columns[target])]
    _drop_rows_without(target, cells, columns)
    task = options.task or ("regression" if types.get(target) == "number" else None)
    _settle_labels(cells, columns, target, set_aside, options.labels)
    columns[target] = as_target(cells, target, columns[target], task)
    set_aside.pop(target, None)
    _keep_some_input(columns, target, set_aside)
    for name in columns:
        if set_aside.get(name) == roles.DATE:
            columns[name] = _sortable_dates(cells, name, columns[name], options.dates)
    cells.columns.clear()
    pa.default_memory_pool().release_unused()
    notices = cells.notices[:MOST_NOTICES]
    if more := len(cells.notices) - len(notices):
        notices.append(f"There are {more:,} more notices like these.")
    return Table(
        pd.DataFrame(columns), target, set_aside, notices, row_numbers=row_numbers, reading=reading
    )


def _check_shape(cells: Cells) -> None:
    if not len(cells.lines):
        raise InputError("The table has no rows.")
    if len(cells.columns) < 2:
        raise InputError(
            f"The table has {counted(len(cells.columns), 'column')}, and needs a target and at "
            "least one input. If the file has more, set the option separator."
        )


def _chosen(cells: Cells, options: ReadOptions) -> tuple[str | None, dict[str, ColumnType]]:
    """The user's target and types, under the file's own spelling of the names."""
    names = find_columns(options.types, cells.columns, "types")
    types = {names[name]: kind for name, kind in options.types.items()}
    if options.target is None:
        return None, types
    target = find_columns([options.target], cells.columns, "target")[options.target]
    if types.get(target) == "ignore":
        del types[target]
    return target, types


def _set_aside(
    cells: Cells, columns: dict[str, Values], types: dict[str, ColumnType], target: str
) -> dict[str, str]:
    reasons = {}
    for index, (name, values) in enumerate(columns.items()):
        if types.get(name) == "ignore":
            reasons[name] = roles.CHOSEN
            continue
        reason = cells.set_aside.get(name) or roles.reason_to_set_aside(
            name, values, index == 0 and name in cells.unnamed, columns[target]
        )
        if reason == roles.EMPTY or (reason and name not in types):
            reasons[name] = reason
    return reasons


def _drop_rows_without(target: str, cells: Cells, columns: dict[str, Values]) -> None:
    blank = pd.isna(columns[target])
    if not blank.any():
        return
    cells.notices.append(
        f"Set aside {counted(blank.sum(), 'row')} with no {quoted(target)}, "
        f"first {cells.place(blank.argmax())}."
    )
    for name, values in columns.items():
        kept = values[~blank]
        columns[name] = kept.remove_unused_categories() if kept.dtype == "category" else kept


def _keep_some_input(columns: dict[str, Values], target: str, set_aside: dict[str, str]) -> None:
    if len(set_aside) < len(columns) - 1:
        return
    counters = [name for name, reason in set_aside.items() if reason == roles.ROW_NUMBER]
    if not counters:
        listed = "; ".join(f"{quoted(n)}: {why}" for n, why in list(set_aside.items())[:8])
        raise InputError(
            f"No column is left to predict {quoted(target)} from ({listed}). "
            "To use one all the same, set its type to number or category."
        )
    del set_aside[counters[0]]  # with nothing else, 1, 2, 3 must be the x of a curve


def _sortable_dates(cells: Cells, name: str, values: Values, order: str | None) -> Values:
    if not isinstance(values, pd.Categorical) or not len(values.categories):
        return values
    dates, doubtful = in_iso(values, order)
    if doubtful:
        cells.notices.append(
            f"In {quoted(name)}, {quoted(doubtful)} could have the day or the month first. To "
            "order a split by this column, set the option dates to day_first or month_first."
        )
    return dates


def _settle_labels(
    cells: Cells,
    columns: dict[str, Values],
    target: str,
    set_aside: dict[str, str],
    chosen: str | None,
) -> None:
    """Only a target is asked about, and not if the file declares its labels."""
    for name, values in columns.items():
        if isinstance(values, pd.Categorical) and (name == target or name not in set_aside):
            choice = chosen if name == target or chosen == "merge_all" else "keep"
            choice = choice or ("keep" if name in cells.labelled else None)
            columns[name] = settle_lookalikes(name, values, choice, cells.notices)
