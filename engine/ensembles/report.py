"""What pages need about an ensemble, for every round so far. `view` reads it.

Whatever concerns single rows of the table is under the key "rows".
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from engine.ensembles.fits import Fit
from engine.ensembles.selection import Subset, as_discrete
from engine.ensembles.state import State
from engine.models.bundle import bundle
from engine.records import Record

if TYPE_CHECKING:
    from engine.data.table import Table
    from engine.ensembles.process import EnsembleProcess

_SHOWN_COLUMNS = 8


def describe(process: EnsembleProcess, state: State) -> Record:
    main, probe, growth = process.main, process.probe, state.growths[0]
    notes = state.notes_by_name()
    rows = {name[5:]: notes.pop(name) for name in list(notes) if name.startswith("rows.")}
    importance = _importance(process, state)
    if "hardest" in rows:
        rows |= _hardest_rows(process.table, main, rows["hardest"], importance)
    predicted = process.tested([growth.predicted for growth in state.growths])
    return notes | {
        "encoding": main.encoding.record(),
        "names": [process.spec.member_name(index) for index in range(state.index)],
        "sketches": bundle(growth.members, sketches=True),
        "importance": importance,
        "confusion": confusion(process.actual, predicted, probe.classes) if probe.classes else None,
        "pruning": state.pruned.by_size if state.pruned else None,
        "available": probe.available,
        "rows_note": _rows_note(process, state),
        "rows": rows | {"actual": probe.actual},
    }


def without_cells(report: Record) -> Record:
    """For a reader who may not see the table. Of the rows it keeps the codes that are counted."""
    rows, classes = report["rows"], len(report["encoding"]["classes"] or ())
    counted = [name for name in ("outputs", "actual") if name in rows]
    codes = {name: as_discrete(rows[name], classes) for name in counted}
    if classes and "predicted" in rows:
        codes["predicted"] = rows["predicted"]
    columns = [[name, None] for name, _ in report["encoding"]["columns"]]
    encoding = report["encoding"] | {"columns": columns}
    return report | {"rows": codes, "sketches": None, "encoding": encoding}


def confusion(actual: np.ndarray, predicted: np.ndarray, classes: int) -> np.ndarray:
    """Counts by [actual, predicted], with one more class if the test table has unknown labels."""
    side = max(classes, actual.max(initial=0) + 1)
    cells = np.bincount(actual.astype(np.int64) * side + predicted, minlength=side * side)
    return cells.reshape(side, side).astype(np.int32)


def by_size(path: list[Subset], test_errors: list[float], kept: Subset) -> Record:
    measured = [subset.chosen.information for subset in path]
    names = "sufficiency", "necessity", "adjusted_ni", "saturated"
    return {name: [getattr(each, name) for each in measured] for name in names} | {
        "size": [len(subset.members) for subset in path],
        "test_error": test_errors,
        "members": [list(subset.chosen.members) for subset in path],
        "read_out": [subset.read_out for subset in path],
        "chosen": len(kept.members),
    }


def _importance(process: EnsembleProcess, state: State) -> np.ndarray:
    """Each member's own shares, weighted by its say in the prediction."""
    growth, columns = state.growths[0], len(process.main.encoding.columns)
    shares = np.array([member.importance(columns) for member in growth.members])
    shares /= np.maximum(shares.sum(axis=1, keepdims=True), np.finfo(float).tiny)
    say = process.growers[0].say(growth)
    total = (say[:, None] * shares if say.any() else shares).sum(axis=0)
    return total / (total.sum() or 1.0)


def _hardest_rows(table: Table, fit: Fit, hardest: np.ndarray, importance: np.ndarray) -> Record:
    """The cells of every row that was ever among the hardest, in the columns that matter most."""
    numbers, margins, weights = hardest.transpose(2, 0, 1)
    rows, places = np.unique(numbers.astype(np.int64), return_inverse=True)
    columns = np.argsort(-importance, kind="stable")[:_SHOWN_COLUMNS]
    in_table, in_file = fit.rows[rows], table.row_numbers
    return {
        "hardest": places.reshape(numbers.shape),
        "hardest_margins": margins,
        "hardest_weights": weights,
        "hardest_numbers": in_table + 1 if in_file is None else in_file[in_table],
        "hardest_in_file": in_file is not None,
        "hardest_identifiers": _identifiers(table, in_table),
        "hardest_labels": fit.sample.target[rows],
        "hardest_columns": columns,
        "hardest_cells": fit.values[np.ix_(rows, columns)],
    }


def _identifiers(table: Table, rows: np.ndarray) -> dict[str, list[str]]:
    from engine.data.roles import IDENTIFIER, ROW_NUMBER  # it imports pandas, which is slow

    names = [name for name, why in table.set_aside.items() if why in (IDENTIFIER, ROW_NUMBER)]
    return {name: list(map(_as_written, table.frame[name].iloc[rows])) for name in names[:2]}


def _as_written(cell: object) -> str:
    if isinstance(cell, float):
        return "" if np.isnan(cell) else f"{cell:.16g}"
    return str(cell)


def _rows_note(process: EnsembleProcess, state: State) -> str:
    count = f"Measured on {process.probe.size:,}"
    if len(process.fits) > 1:
        return f"{count} rows, each by the members of the fold that did not train on it."
    if process.probe.held_out:
        return f"{count} test rows, which no member was fitted to."
    if process.growers[0].unseen_outputs(state.growths[0]) is not None:
        return f"{count} training rows, from out-of-fold predictions."
    return (
        "Not measured, because no rows were held out, and on its training rows a member that "
        "memorises would look perfect. Run it with a holdout or cross-validation."
    )
